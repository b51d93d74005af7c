"""The ASV suite, one module an area, and in `peers` the comparisons with other libraries."""
