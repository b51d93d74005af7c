# The general integrator: builds one row's output set, for any implication and aggregation.
#
# The sets are given at shared knots, and are straight between them. The rules that fire are combined at the
# knots, with vector instructions along x. Where that misses corners, segments are traced inside as well.

from libc.stdlib cimport malloc
from libc.string cimport memset

cdef enum:
    ANY_NORM = -1
    RUN_OF_KNOTS = 64  # that are combined in vector registers

cdef struct Entry:
    # One set and the way that it is implied.
    int implication
    int start, stop  # the knots that it has values for; it is 0 on the first and last, and beyond
    int values       # where its value at knot 0 would be in the numbers

cdef struct Fired:
    double height
    const double* values
    int implication
    int start, stop

cdef struct Line:
    # A fired set on one segment: its values at both ends, before and after the implication.
    double height, p, q, implied_p, implied_q
    int implication

cdef struct Tracer:
    const double* knots
    int n_knots
    int implication  # that all entries share, or ANY_NORM
    int aggregation
    bint is_straight  # whether the output set is itself straight between a few corners
    bint seeks_maxima
    Fired* fired
    int n_fired
    Line* lines
    int n_lines
    double* cuts
    double left, right  # of the current segment
    # The traced polyline.
    double* x
    double* y
    int n_points, capacity
    bint is_out_of_memory


cdef void at_knots(const Tracer* tracer, const double* weights, double* out) noexcept nogil:
    """The output set at the knots, padded to a multiple of RUN_OF_KNOTS; or, given `weights`, its centroid."""
    if tracer.implication == OP_MIN and tracer.aggregation == OP_MAX:
        _combine_at_knots(OP_MIN, OP_MAX, tracer, weights, out)
    elif tracer.implication == OP_MIN and tracer.aggregation == OP_PROBOR:
        _combine_at_knots(OP_MIN, OP_PROBOR, tracer, weights, out)
    elif tracer.implication == OP_MIN and tracer.aggregation == OP_SUM:
        _combine_at_knots(OP_MIN, OP_SUM, tracer, weights, out)
    elif tracer.implication == OP_MIN and tracer.aggregation == OP_BOUNDED_OR:
        _combine_at_knots(OP_MIN, OP_BOUNDED_OR, tracer, weights, out)
    elif tracer.implication == OP_PRODUCT and tracer.aggregation == OP_MAX:
        _combine_at_knots(OP_PRODUCT, OP_MAX, tracer, weights, out)
    elif tracer.implication == OP_PRODUCT and tracer.aggregation == OP_PROBOR:
        _combine_at_knots(OP_PRODUCT, OP_PROBOR, tracer, weights, out)
    else:
        _combine_at_knots(ANY_NORM, ANY_NORM, tracer, weights, out)


cdef inline void _combine_at_knots(
    int implication, int aggregation, const Tracer* tracer, const double* weights, double* out
) noexcept nogil:
    cdef const Fired* rule
    cdef double total[RUN_OF_KNOTS]
    cdef double implied[RUN_OF_KNOTS]
    cdef double areas[STRIDE]
    cdef double moments[STRIDE]
    cdef double area
    cdef int i, k, first = 0
    for i in range(STRIDE):
        areas[i] = moments[i] = 0.0
    while first < tracer.n_knots:
        for i in range(RUN_OF_KNOTS):
            total[i] = 0.0
        for k in range(tracer.n_fired):
            rule = &tracer.fired[k]
            if <unsigned> (first - rule.start) >= <unsigned> (rule.stop - rule.start):
                continue
            if implication == ANY_NORM:
                for i in range(RUN_OF_KNOTS):
                    implied[i] = rule.height
                combine(rule.implication, implied, rule.values + first, RUN_OF_KNOTS)
                combine(tracer.aggregation, total, implied, RUN_OF_KNOTS)
            else:
                imply(implication, aggregation, rule.height, rule.values + first, total, RUN_OF_KNOTS)
        for i in range(RUN_OF_KNOTS if weights == NULL else 0):
            out[first + i] = total[i]
        for k in range(RUN_OF_KNOTS // STRIDE if weights != NULL else 0):
            for i in range(STRIDE):
                area = total[k * STRIDE + i] * weights[first + k * STRIDE + i]
                areas[i] += area
                moments[i] += area * tracer.knots[first + k * STRIDE + i]
        first += RUN_OF_KNOTS
    if weights != NULL:
        out[0] = total_of(moments) / total_of(areas)


cdef inline void imply(
    int implication, int aggregation, double height, const double* values, double* y, int n
) noexcept nogil:
    cdef int i
    for i in range(n):
        y[i] = norm(aggregation, y[i], norm(implication, height, values[i]))


cdef void _grow(Tracer* tracer) noexcept nogil:
    cdef int capacity = 2 * tracer.capacity + 64
    cdef double* block = <double*> malloc(2 * sizeof(double) * capacity) if capacity < 1 << 28 else NULL
    if block == NULL:
        tracer.is_out_of_memory = True
        return
    if tracer.n_points:
        memcpy(block, tracer.x, tracer.n_points * sizeof(double))
        memcpy(block + capacity, tracer.y, tracer.n_points * sizeof(double))
    free(tracer.x)
    tracer.x, tracer.y, tracer.capacity = block, block + capacity, capacity


cdef inline void _add_point(Tracer* tracer, double x, double y) noexcept nogil:
    cdef int n = tracer.n_points
    if n == tracer.capacity:
        _grow(tracer)
        if tracer.is_out_of_memory:
            return
    tracer.x[n], tracer.y[n] = x, y
    tracer.n_points += n == 0 or not (x == tracer.x[n - 1]) & (fabs(y - tracer.y[n - 1]) <= 1e-14 * y)


cdef inline void _add_fraction(Tracer* tracer, double t, double y) noexcept nogil:
    cdef double x = lesser(tracer.left + t * (tracer.right - tracer.left), tracer.right)
    _add_point(tracer, x if t < 1.0 else tracer.right, y)


cdef inline double _implied(const Line* line, double t) noexcept nogil:
    cdef double membership = line.p + t * (line.q - line.p) if t < 1.0 else line.q
    if line.implication == OP_DRASTIC_AND and 0.0 < t < 1.0 and line.p != line.q:
        membership = lesser(membership, 1.0 - 1e-16)
    return norm(line.implication, line.height, membership)


cdef double _value(const Tracer* tracer, double t) noexcept nogil:
    cdef double y = 0.0
    cdef int k
    for k in range(tracer.n_lines):
        y = norm(tracer.aggregation, y, _implied(&tracer.lines[k], t))
    return y


cdef inline int _add_cut(double* cuts, int n_cuts, double level, double p, double q) noexcept nogil:
    cdef int slot = n_cuts
    cdef double t
    if not lesser(p, q) < level < greater(p, q):
        return n_cuts
    t = (level - p) / (q - p)
    while slot > 0 and cuts[slot - 1] > t:
        cuts[slot] = cuts[slot - 1]
        slot -= 1
    cuts[slot] = t
    return n_cuts + 1


cdef void trace_segment(Tracer* tracer, int knot) noexcept nogil:
    """Append the output set from one knot to the next."""
    cdef const Fired* rule
    cdef double p, q, start = 0.0
    cdef int k, n_cuts = 0
    tracer.left, tracer.right = tracer.knots[knot], tracer.knots[knot + 1]
    tracer.n_lines = 0
    for k in range(tracer.n_fired):
        rule = &tracer.fired[k]
        if not rule.start <= knot < rule.stop - 1:
            continue
        p, q = rule.values[knot], rule.values[knot + 1]
        if p + q == 0.0:
            continue
        tracer.lines[tracer.n_lines] = Line(rule.height, p, q, 0.0, 0.0, rule.implication)
        tracer.n_lines += 1
        if rule.implication == OP_MIN or rule.implication == OP_NILPOTENT_AND:
            n_cuts = _add_cut(tracer.cuts, n_cuts, rule.height, p, q)
        if rule.implication == OP_BOUNDED_AND or rule.implication == OP_NILPOTENT_AND:
            n_cuts = _add_cut(tracer.cuts, n_cuts, 1.0 - rule.height, p, q)
    tracer.cuts[n_cuts] = 1.0
    if tracer.left == tracer.right or not tracer.is_straight:
        _add_point(tracer, tracer.left, _value(tracer, 0.0))
    for k in range(n_cuts + 1 if tracer.left < tracer.right else 0):
        if tracer.cuts[k] <= start:
            continue
        if tracer.is_straight:
            _trace_straight(tracer, start, tracer.cuts[k])
        else:
            _trace_bent(tracer, start, tracer.cuts[k])
        start = tracer.cuts[k]
    if tracer.left == tracer.right or not tracer.is_straight:
        _add_point(tracer, tracer.right, _value(tracer, 1.0))


cdef inline void _trace_straight(Tracer* tracer, double start, double stop) noexcept nogil:
    """Between two cuts, for min or product implication and max or sum aggregation."""
    cdef Line* lines = tracer.lines
    cdef Line* line
    cdef double p, q, lead, crossing, earliest, passed = 0.0, y0 = 0.0, y1 = 0.0
    cdef bint is_cut_off
    cdef int k, top = 0, next_top
    for k in range(tracer.n_lines):
        line = &lines[k]
        p, q = line.p + start * (line.q - line.p), line.q - (1.0 - stop) * (line.q - line.p)
        if line.implication == OP_MIN:
            # Judged in the middle, as a cut at a tiny height rounds onto the end of the segment.
            is_cut_off = p + q >= 2.0 * line.height
            p = line.height if is_cut_off else lesser(p, line.height)
            q = line.height if is_cut_off else lesser(q, line.height)
        else:
            p, q = p * line.height, q * line.height
        line.implied_p, line.implied_q = p, q
        top = k if p > y0 else top
        if tracer.aggregation == OP_SUM:
            y0, y1 = y0 + p, y1 + q
        else:
            y0, y1 = greater(y0, p), greater(y1, q)
    _add_fraction(tracer, start, y0)
    # The upper envelope is convex: step to whichever line overtakes the top one first.
    while tracer.aggregation == OP_MAX and y1 > 0.0 and lines[top].implied_q < y1:
        earliest, next_top = 2.0, top
        for k in range(tracer.n_lines):
            if lines[k].implied_q > lines[top].implied_q:
                lead = positive_part(lines[top].implied_p - lines[k].implied_p)
                crossing = lead / (lead + (lines[k].implied_q - lines[top].implied_q))
                if crossing < earliest:
                    earliest, next_top = crossing, k
        if next_top == top:
            break
        top, passed = next_top, greater(earliest, passed)
        p, q = lines[top].implied_p, lines[top].implied_q
        _add_fraction(tracer, lesser(start + passed * (stop - start), stop), p + passed * (q - p))
    _add_fraction(tracer, stop, y1)


cdef void _trace_bent(Tracer* tracer, double start, double stop) noexcept nogil:
    """Between two cuts, for other operators. These may jump on a cut, so the ends are read just inside."""
    cdef double inset = 1e-10 * (stop - start) + 2e-16, middle = 0.5 * (start + stop)
    cdef double y0, y1, y, tolerance = 0.0
    cdef int k
    if stop - start < 1e-15:
        return
    y0, y, y1 = _value(tracer, start + inset), _value(tracer, middle), _value(tracer, stop - inset)
    _add_fraction(tracer, start, y0)
    for k in range(tracer.n_lines):
        # This implication subtracts, so its rounding does not shrink with its result.
        tolerance += 1e-15 if tracer.lines[k].implication == OP_BOUNDED_AND else 0.0
    tolerance += 2e-6 * greater(y, greater(y0, y1))
    _subdivide(tracer, start, y0, middle, y, tolerance, 0)
    _subdivide(tracer, middle, y, stop, y1, tolerance, 0)


cdef void _subdivide(
    Tracer* tracer, double start, double y0, double stop, double y1, double tolerance, int depth
) noexcept nogil:
    """Append points up to `stop`, until straight lines between them are close enough."""
    cdef double share = 0.45  # off centre, so that a symmetric bend cannot hide
    cdef double t = start + share * (stop - start), y = _value(tracer, t), high = greater(y0, y1), near_high
    cdef bint is_rough = fabs(y - (y0 + share * (y1 - y0))) > tolerance
    if tracer.seeks_maxima:
        # Only a top or the edge of a plateau needs detail: it shows as no fall just inside the higher end.
        near_high = _value(tracer, start + (0.999 if y1 > y0 else 0.001) * (stop - start))
        is_rough = greater(y, near_high) >= high and lesser(lesser(y0, y1), y) < greater(y, high) * (1.0 - 1e-14)
    if is_rough and depth < 40:
        _subdivide(tracer, start, y0, t, y, tolerance, depth + 1)
        _subdivide(tracer, t, y, stop, y1, tolerance, depth + 1)
    else:
        _add_fraction(tracer, t, y)
        _add_fraction(tracer, stop, y1)


cdef void trace_all(Tracer* tracer) noexcept nogil:
    cdef int k, start = tracer.n_knots, stop = 0
    for k in range(tracer.n_fired):
        start, stop = min(start, tracer.fired[k].start), max(stop, tracer.fired[k].stop)
    for k in range(start, min(stop, tracer.n_knots) - 1):
        trace_segment(tracer, k)


cdef void trace_cut(Tracer* tracer, const double* y, double* is_cut) noexcept nogil:
    """Append the set from its values `y` at the knots, tracing only segments where it is cut off or jumps."""
    cdef const Fired* rule
    cdef int i, k, start = 0, stop
    for i in range(tracer.n_knots - 1):
        is_cut[i] = _is_crossed(1.0 - 1e-16, y[i], y[i + 1])
    for k in range(tracer.n_fired):
        rule = &tracer.fired[k]
        if rule.implication == OP_MIN or rule.implication == OP_NILPOTENT_AND:
            _mark_crossings(rule, rule.height, is_cut)
        if rule.implication == OP_BOUNDED_AND or rule.implication == OP_NILPOTENT_AND:
            _mark_crossings(rule, 1.0 - rule.height, is_cut)
        if rule.implication == OP_DRASTIC_AND:
            _mark_crossings(rule, 1.0 - 1e-16, is_cut)
    while start < tracer.n_knots:
        stop = _next_cut(is_cut, start, tracer.n_knots - 1)
        while tracer.n_points + stop - start >= tracer.capacity and not tracer.is_out_of_memory:
            _grow(tracer)
        if tracer.is_out_of_memory:
            return
        _add_point(tracer, tracer.knots[start], y[start])
        memcpy(tracer.x + tracer.n_points, tracer.knots + start + 1, (stop - start) * sizeof(double))
        memcpy(tracer.y + tracer.n_points, y + start + 1, (stop - start) * sizeof(double))
        tracer.n_points += stop - start
        if stop < tracer.n_knots - 1:
            trace_segment(tracer, stop)
        start = stop + 1


cdef inline int _next_cut(const double* is_cut, int start, int stop) noexcept nogil:
    cdef uint64_t found = 0
    cdef int i
    while start + 32 <= stop and not found:
        for i in range(32):
            found |= to_bits(is_cut[start + i])
        start += 0 if found else 32
    while start < stop and is_cut[start] == 0.0:
        start += 1
    return start


cdef inline void _mark_crossings(const Fired* rule, double level, double* is_cut) noexcept nogil:
    cdef const double* values = rule.values
    cdef int i
    for i in range(rule.start, rule.stop - 1):
        is_cut[i] += _is_crossed(level, values[i], values[i + 1])


cdef inline double _is_crossed(double level, double p, double q) noexcept nogil:
    return fabs((1.0 if p > level else 0.0) - (1.0 if q > level else 0.0))
