from .column_types import ColumnTypes as ColumnTypes
from .column_types import FirstRules as FirstRules
from .column_types import has_number_dtype as has_number_dtype
