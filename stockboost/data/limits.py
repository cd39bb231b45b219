"""The most that the readers take. Each limit is checked before the work that it guards."""

#: Of one file, or all files of one archive, after decompression.
MAX_BYTES = 2 * 2**30
MAX_LINES = 50_000_000
MAX_COLUMNS = 20_000
MAX_FILES = 50_000
#: Of a Parquet file, whose size in bytes says little of its size in memory.
MAX_CELLS = 500_000_000

#: Tables compress 3 to 20 times. Far beyond that, a file of a few megabytes could fill the memory.
MAX_EXPANSION = 200
#: Up to this size, a file may have been compressed to any degree.
HARMLESS_BYTES = 32 * 2**20
