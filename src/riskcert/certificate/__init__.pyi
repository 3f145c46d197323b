from .claim import Claim as Claim
from .document import Certificate as Certificate
from .errors import CertificateError as CertificateError
from .errors import FormatError as FormatError
from .errors import UndecidedError as UndecidedError
from .family import Family as Family
from .slicing import Slicing as Slicing
from .theorems import THEOREMS as THEOREMS
