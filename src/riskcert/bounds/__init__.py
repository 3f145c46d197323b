"""Numbers in, number out: one function for each theorem.

A bound is one-sided and fails with probability at most ``delta``. Losses lie in [0, 1], ``emp`` is
a mean loss, ``errors`` a count of 0-1 losses, and logarithms are natural. Results are rounded to
the safe side by a relative margin of 2e-9, and with no rows to score a bound is 1.
"""

from riskcert.bounds._logs import log_binomial
from riskcert.bounds.binomial import bin_inv, clopper_pearson
from riskcert.bounds.columns import chernoff_kl_array, clopper_pearson_array
from riskcert.bounds.combination import budget_splits, combined_rates, exponential_sum_quantile
from riskcert.bounds.compression import (
    compression_agnostic,
    compression_as_stated,
    compression_binomial,
    compression_classical,
    compression_kl,
    preferent,
    scenario,
    stable_blocks,
    stable_classical,
)
from riskcert.bounds.concentration import (
    azuma,
    azuma_tail,
    bennett,
    bernstein,
    empirical_bernstein,
    hoeffding,
    hoeffding_tail,
    mcdiarmid,
    mcdiarmid_tail,
    mcdiarmid_two_sided,
)
from riskcert.bounds.kl import chernoff_kl, kl_inverse
from riskcert.bounds.lower import (
    betting_lower,
    chernoff_kl_lower,
    clopper_pearson_lower,
    complement,
    gaffke_lower,
    hoeffding_lower,
    martingale_mixture_lower,
    occam_lower,
)
from riskcert.bounds.means import bentkus, gaffke, gaffke_array
from riskcert.bounds.planning import (
    Plan,
    SensitivityPlan,
    allowed_errors,
    plan_bound,
    plan_sensitivity,
    rows_needed,
)
from riskcert.bounds.rademacher import (
    margin,
    massart,
    rademacher_as_stated,
    rademacher_bousquet,
    rademacher_classical,
    rademacher_empirical,
    rademacher_expected,
    rademacher_mcera,
)
from riskcert.bounds.regret import hedge, weighted_majority
from riskcert.bounds.sequential import (
    DEFAULT_ETAS,
    betting,
    betting_anytime,
    martingale_fixed,
    martingale_kl,
    martingale_mixture,
)
from riskcert.bounds.union import occam, occam_hoeffding, occam_kl, size_penalty
from riskcert.bounds.vc import (
    growth_classical,
    growth_hypergeometric,
    growth_massart,
    log_sauer,
    vc_classical,
    vc_hypergeometric,
    vc_massart,
)
from riskcert.bounds.votes import pac_bayes_kl, surrogate, vote_first_order, vote_tandem

__all__ = [
    "DEFAULT_ETAS",
    "Plan",
    "SensitivityPlan",
    "allowed_errors",
    "azuma",
    "azuma_tail",
    "bennett",
    "bentkus",
    "bernstein",
    "betting",
    "betting_anytime",
    "betting_lower",
    "bin_inv",
    "budget_splits",
    "chernoff_kl",
    "chernoff_kl_array",
    "chernoff_kl_lower",
    "clopper_pearson",
    "clopper_pearson_array",
    "clopper_pearson_lower",
    "combined_rates",
    "complement",
    "compression_agnostic",
    "compression_as_stated",
    "compression_binomial",
    "compression_classical",
    "compression_kl",
    "empirical_bernstein",
    "exponential_sum_quantile",
    "gaffke",
    "gaffke_array",
    "gaffke_lower",
    "growth_classical",
    "growth_hypergeometric",
    "growth_massart",
    "hedge",
    "hoeffding",
    "hoeffding_lower",
    "hoeffding_tail",
    "kl_inverse",
    "log_binomial",
    "log_sauer",
    "margin",
    "martingale_fixed",
    "martingale_kl",
    "martingale_mixture",
    "martingale_mixture_lower",
    "massart",
    "mcdiarmid",
    "mcdiarmid_tail",
    "mcdiarmid_two_sided",
    "occam",
    "occam_hoeffding",
    "occam_kl",
    "occam_lower",
    "pac_bayes_kl",
    "plan_bound",
    "plan_sensitivity",
    "preferent",
    "rademacher_as_stated",
    "rademacher_bousquet",
    "rademacher_classical",
    "rademacher_empirical",
    "rademacher_expected",
    "rademacher_mcera",
    "rows_needed",
    "scenario",
    "size_penalty",
    "stable_blocks",
    "stable_classical",
    "surrogate",
    "vc_classical",
    "vc_hypergeometric",
    "vc_massart",
    "vote_first_order",
    "vote_tandem",
    "weighted_majority",
]
