"""The interpreter: runs a program over tiles of rows, or over one row. Compiled once for each instruction set."""

from cpython.pycapsule cimport PyCapsule_New

from opcodes cimport *
from program cimport Code, Column, Engine, Instruction

include "tile.pxi"
include "elementary.pxi"
include "norms.pxi"
include "arithmetic.pxi"
include "fuzzify.pxi"
include "fire.pxi"
include "weighted.pxi"
include "grid.pxi"
include "cells.pxi"
include "maxima.pxi"
include "outline.pxi"
include "segments.pxi"
include "slots.pxi"
include "bisector.pxi"
include "footprint.pxi"
include "aggregate.pxi"
include "blocks.pxi"
include "defuzzify.pxi"

cdef extern from *:
    """
    #if defined(__GNUC__)
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address)
    #endif
    """
    void prefetch(const void* address) nogil

cdef enum:
    PREFETCHED_COLUMNS = 1024
    STACK_REGISTERS = 1024

cdef struct Pass:
    const Column* results  # for a tile
    double* row_results    # for one row
    Py_ssize_t first_row
    int n_rows
    double* held
    Buffer scratch


cdef int _execute(const Code* code, tile* registers, const tile* is_void, Pass* work) noexcept nogil:
    cdef const Instruction* step = code.instructions
    cdef const Instruction* end = step + code.n_instructions
    cdef int op, status = 0
    while step < end and status == 0:
        op = step.op
        if op == OP_TRAPEZOID:
            trapezoid(&registers[step.args[0]], step.numbers, &registers[step.out])
        elif op == OP_POLYLINE:
            polyline(&registers[step.args[0]], step.numbers, step.indices[0], &registers[step.out])
        elif op == OP_SQUARES:
            squares(False, step, registers)
        elif op == OP_GAUSSIANS:
            squares(True, step, registers)
        elif op == OP_MIN:
            fold(OP_MIN, step, registers)
        elif op == OP_MAX:
            fold(OP_MAX, step, registers)
        elif op == OP_PRODUCT:
            fold(OP_PRODUCT, step, registers)
        elif op == OP_SUM:
            fold(OP_SUM, step, registers)
        elif op == OP_MAX_OF_MINS:
            max_of_pairs(OP_MIN, step, registers)
        elif op == OP_MAX_OF_PRODUCTS:
            max_of_pairs(OP_PRODUCT, step, registers)
        elif op == OP_STRONGEST:
            strongest(step, registers)
        elif op == OP_GRID:
            status = fire_grid(step, registers, &work.scratch)
        elif op == OP_LINEAR:
            linear(step, registers)
        elif op == OP_DOT:
            dot(step, registers)
        elif op == OP_BLEND:
            blend(step, registers)
        elif op == OP_SORTED_KARNIK_MENDEL:
            sorted_karnik_mendel(step, registers)
        elif op == OP_KARNIK_MENDEL:
            karnik_mendel(step, registers)
        elif op == OP_HOLD:
            hold(
                &registers[step.args[0]], is_void, work.n_rows,
                work.held + step.indices[0] if work.held != NULL else NULL, &registers[step.out]
            )
        elif op == OP_CELLS:
            cells(step, registers)
        elif op == OP_TABLED_CELLS:
            status = tabled_cells(step, registers, &work.scratch)
        elif op == OP_SEGMENT_CENTROID:
            segment_centroid(step, registers)
        elif op == OP_SEGMENT_BISECTOR:
            status = segment_bisector(step, registers, &work.scratch)
        elif op == OP_SEGMENT_INTERVAL:
            status = footprint(step, registers, &work.scratch)
        elif op == OP_BLOCKS:
            status = by_blocks(step, registers, work.n_rows, &work.scratch)
        elif op == OP_TOPS:
            status = tops(step, registers, work.n_rows, &work.scratch)
        elif op == OP_AGGREGATE:
            status = aggregate(step, registers, work.n_rows, &work.scratch)
        elif op == OP_CONSTANT:
            fill(&registers[step.out], step.numbers[0])
        elif op == OP_STORE:
            _store(&registers[step.args[0]], step.indices[0], work)
        elif op == OP_STORE_WHERE:
            _store_where(&registers[step.args[0]], &registers[step.args[1]], step.indices[0], work)
        elif op == OP_STOP_UNLESS:
            if not _any(&registers[step.args[0]]):
                break
        elif op < OP_TRAPEZOID:
            fold_any(step, registers)
        else:
            arithmetic(step, registers)
        step += 1
    return status


cdef inline bint _any(const tile* flags) noexcept nogil:
    cdef uint64_t bits = 0
    cdef int i
    for i in range(lanes(flags)):
        bits |= to_bits(flags.at[i])
    return bits != 0


cdef inline void _put(const Column* column, Py_ssize_t row, double value) noexcept nogil:
    if column.is_float32:
        (<float*> (column.data + row * column.stride))[0] = <float> value
    else:
        (<double*> (column.data + row * column.stride))[0] = value


cdef inline void _store(const tile* values, int result_idx, const Pass* work) noexcept nogil:
    cdef Column column
    cdef int i
    if tile is Single:
        work.row_results[result_idx] = values.at[0]
    else:
        column = work.results[result_idx]
        if column.stride == 8 and not column.is_float32 and work.n_rows == TILE_ROWS:
            memcpy(column.data + 8 * work.first_row, values.at, sizeof(Wide))
        else:
            for i in range(work.n_rows):
                _put(&column, work.first_row + i, values.at[i])


cdef void _store_where(const tile* values, const tile* flags, int result_idx, const Pass* work) noexcept nogil:
    cdef int i
    for i in range(work.n_rows):
        if flags.at[i] == 0.0:
            continue
        if tile is Single:
            work.row_results[result_idx] = values.at[0]
        else:
            _put(&work.results[result_idx], work.first_row + i, values.at[i])


cdef inline void _load(const Column* column, Py_ssize_t first_row, int n_rows, Wide* out) noexcept nogil:
    cdef Py_ssize_t stride = column.stride
    cdef const char* data = column.data + first_row * stride
    cdef int i, k
    if n_rows < TILE_ROWS:
        # The spare lanes repeat a real row, so that they take no path that real rows would not.
        for i in range(TILE_ROWS):
            out.at[i] = (<const float*> data)[0] if column.is_float32 else (<const double*> data)[0]
            data += stride if i + 1 < n_rows else 0
    elif column.is_float32:
        if stride == 4:
            for i in range(TILE_ROWS):
                out.at[i] = (<const float*> data)[i]
        else:
            for i in range(TILE_ROWS):
                out.at[i] = (<const float*> (data + i * stride))[0]
    elif stride == 8:
        memcpy(out.at, data, sizeof(Wide))
    else:
        for k in range(TILE_ROWS // 8):
            for i in range(8):  # unrolled by the compiler
                out.at[8 * k + i] = (<const double*> (data + i * stride))[0]
            data += 8 * stride


cdef inline void _prefetch(const Column* columns, int n_columns, Py_ssize_t first_row) noexcept nogil:
    """Ask for a tile's data early: the processor's own prefetching pauses while a tile is worked on."""
    cdef const char* previous = NULL
    cdef Py_ssize_t stride, row
    cdef int k
    for k in range(n_columns if n_columns <= PREFETCHED_COLUMNS else 0):
        if <size_t> (columns[k].data - previous) < 64:
            continue
        previous, stride, row = columns[k].data, columns[k].stride, 0
        while row < TILE_ROWS:
            prefetch(previous + (first_row + row) * stride)
            row += 8 if stride <= 8 else 4 if stride <= 16 else 2 if stride <= 32 else 1


cdef inline void _set_aside_nan(tile* values, tile* is_void) noexcept nogil:
    """A row with a NaN is computed from zeros and then overwritten, so no kernel has to expect one."""
    cdef double value
    cdef int i
    for i in range(lanes(values)):
        value = values.at[i]
        is_void.at[i] = is_void.at[i] if value == value else 1.0
        values.at[i] = value if value == value else 0.0


cdef int run_rows(
    const Code* code, const Column* columns, const Column* results, Py_ssize_t n_rows, double* held
) noexcept nogil:
    cdef Buffer memory = Buffer(NULL, NULL, 0)
    cdef Wide* registers = <Wide*> reserve(&memory, (<Py_ssize_t> code.n_registers + 2) * TILE_ROWS)
    cdef Wide* is_void = registers + code.n_registers
    cdef Wide* nans = is_void + 1
    cdef Pass work = Pass(results, NULL, 0, 0, held, Buffer(NULL, NULL, 0))
    cdef int k, status = 0
    if registers == NULL:
        return -1
    memset(registers, 0, code.n_registers * sizeof(Wide))
    fill(nans, NAN)
    while work.first_row < n_rows and status == 0:
        work.n_rows = <int> min(n_rows - work.first_row, TILE_ROWS)
        fill(is_void, 0.0)
        for k in range(code.n_columns):
            _load(&columns[k], work.first_row, work.n_rows, &registers[k])
        for k in range(code.n_columns):
            _set_aside_nan(&registers[k], is_void)
        if work.first_row + 2 * TILE_ROWS <= n_rows:
            _prefetch(columns, code.n_columns, work.first_row + TILE_ROWS)
        status = _execute(code, registers, is_void, &work)
        for k in range(code.n_results if _any(is_void) else 0):
            _store_where(nans, is_void, k, &work)
        work.first_row += TILE_ROWS
    release(&work.scratch)
    release(&memory)
    return status


cdef int run_row(const Code* code, const double* row, double* results) noexcept nogil:
    cdef Single nearby[STACK_REGISTERS]
    cdef Single* registers = nearby
    cdef Single is_void
    cdef Buffer memory = Buffer(NULL, NULL, 0)
    cdef Pass work = Pass(NULL, results, 0, 1, NULL, Buffer(NULL, NULL, 0))
    cdef int k, status = 0
    if code.n_registers > STACK_REGISTERS:
        registers = <Single*> reserve(&memory, code.n_registers)
        if registers == NULL:
            return -1
    fill(&is_void, 0.0)
    for k in range(code.n_columns):
        registers[k].at[0] = row[k]
        _set_aside_nan(&registers[k], &is_void)
    if _any(&is_void):
        for k in range(code.n_results):
            results[k] = NAN
    else:
        status = _execute(code, registers, &is_void, &work)
    release(&work.scratch)
    release(&memory)
    return status


cdef Engine _engine = Engine(run_rows, run_row)
entry_points = PyCapsule_New(&_engine, b"fastfuzzy.Engine", NULL)
