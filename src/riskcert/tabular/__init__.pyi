from .checks import AssumptionError as AssumptionError
from .checks import TableWarning as TableWarning
from .files.options import ReadOptions as ReadOptions
from .files.stream import TableStream as TableStream
from .reading import Table as Table
from .reading import open_table as open_table
from .reading import read_table as read_table
