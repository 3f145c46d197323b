from .batch.inputs import audit as audit
from .logs.auditing import audit_files as audit_files
from .monitor.stream import Monitor as Monitor
from .planning import plan_comparison as plan_comparison
from .threshold.choice import ThresholdChoice as ThresholdChoice
from .threshold.choice import choose_threshold as choose_threshold
from .threshold.point import TargetMissedWarning as TargetMissedWarning
