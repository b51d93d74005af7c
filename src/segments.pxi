# Exact integrals over the segments between an output's knots, on each of which every set is a straight line.
#
# indices  the number of segments; for each, its number of lines and the operand that is each line's height.
# numbers  for each segment its left end and its width, then each line's value at both ends.

cdef inline double _mean_below(double height, double low, double high, double half_steepness) noexcept nogil:
    """The mean of min(height, line), for a line between `low` and `high`."""
    cdef double cut = lesser(height, high)
    cdef double excess = greater(cut - low, 0.0)
    return cut - excess * (excess * half_steepness)


cdef void segment_areas(const Instruction* step, tile* registers) noexcept nogil:
    """The area over each segment, of lines cut off at their heights. indices begin with OP_MAX or OP_SUM.

    For OP_MAX the lines come highest first and do not cross, so each adds only what rises above earlier heights.
    """
    cdef bint is_union = step.indices[0] == OP_MAX
    cdef const int* members = step.indices + 2
    cdef const double* numbers = step.numbers
    cdef tile area, covered
    cdef tile* height
    cdef double width, low, high, half_steepness, level
    cdef int i, k, segment_idx
    for segment_idx in range(step.indices[1]):
        width = numbers[1]
        fill(&area, 0.0)
        fill(&covered, 0.0)
        for k in range(1, members[0] + 1):
            height = &registers[step.args[members[k]]]
            low, high = lesser(numbers[2 * k], numbers[2 * k + 1]), greater(numbers[2 * k], numbers[2 * k + 1])
            half_steepness = 0.5 / greater(high - low, 1e-300)
            for i in range(lanes(height)):
                level = greater(height.at[i], covered.at[i])
                area.at[i] += width * (
                    _mean_below(level, low, high, half_steepness)
                    - _mean_below(covered.at[i], low, high, half_steepness)
                )
                covered.at[i] = level if is_union else 0.0
        registers[step.out + segment_idx] = area
        numbers += 2 * members[0] + 2
        members += members[0] + 1


cdef void envelope(const Instruction* step, tile* registers) noexcept nogil:
    """Under the highest of lines that are scaled by their heights: the moment, then each segment's area."""
    cdef const int* members = step.indices + 1
    cdef const double* numbers = step.numbers
    cdef tile area, moment, start, stop
    cdef tile* height
    cdef tile* rival
    cdef double left, width, p, q, rival_p, rival_q, t, span, mass
    cdef int i, k, rival_idx, segment_idx
    fill(&moment, 0.0)
    for segment_idx in range(step.indices[0]):
        left, width = numbers[0], numbers[1]
        fill(&area, 0.0)
        for k in range(1, members[0] + 1):
            height = &registers[step.args[members[k]]]
            p, q = numbers[2 * k], numbers[2 * k + 1]
            fill(&start, 0.0)
            fill(&stop, 1.0)
            for rival_idx in range(1, members[0] + 1):
                if rival_idx == k:
                    continue
                rival = &registers[step.args[members[rival_idx]]]
                rival_p, rival_q = numbers[2 * rival_idx], numbers[2 * rival_idx + 1]
                if rival_idx < k:
                    for i in range(lanes(height)):
                        _share(rival.at[i], rival_p, rival_q, height.at[i], p, q, False, &start.at[i], &stop.at[i])
                else:
                    for i in range(lanes(height)):
                        _share(height.at[i], p, q, rival.at[i], rival_p, rival_q, True, &start.at[i], &stop.at[i])
            for i in range(lanes(height)):
                span = greater(stop.at[i] - start.at[i], 0.0)
                t = start.at[i] + 0.5 * span
                mass = height.at[i] * span * width
                area.at[i] += mass * (p + t * (q - p))
                moment.at[i] += mass * (
                    (p + t * (q - p)) * (left + t * width) + (q - p) * width * span * span * (1.0 / 12.0)
                )
        registers[step.out + 1 + segment_idx] = area
        numbers += 2 * members[0] + 2
        members += members[0] + 1
    registers[step.out] = moment


cdef inline void _share(
    double height, double p, double q, double later_height, double later_p, double later_q, bint for_earlier,
    double* start, double* stop,
) noexcept nogil:
    """Narrow [start, stop] to where one of two lines leads. Both ask in one order, so they agree on the place."""
    cdef double lead = height * p - later_height * later_p
    cdef double final_lead = height * q - later_height * later_q
    cdef double crossing = clipped(lead / (lead - final_lead), 0.0, 1.0)
    cdef bint leads_first = (lead >= 0.0) == for_earlier
    cdef bint leads_last = (final_lead >= 0.0) == for_earlier
    start[0] = greater(start[0], 0.0 if leads_first else crossing if leads_last else 1.0)
    stop[0] = lesser(stop[0], 1.0 if leads_last else crossing)
