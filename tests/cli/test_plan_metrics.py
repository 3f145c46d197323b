import pytest


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--auc 0.7 --expected 0.8 --prevalence 0.2 --comparisons 5", "takes no --comparisons"),
        ("--f1 0.7 --expected 0.8 --prevalence 0.2 --slices", "takes no --slices"),
        ("--brier 0.2 --expected 0.15 --prevalence 0.1", "takes no --prevalence"),
        ("--mean-cost 0.8 --expected 0.5", "and --highest-cost"),
        ("--calibration 0.05", "takes --expected"),
        ("--specificity 0.9 --prevalence 0.2 --comparisons 4", "goes with --margin"),
        ("--bound 0.01 --variables 3 --power 0.99", "takes no --power"),
        ("--bound 0.1 --margin 0.02 --sd 0.3", "one goal at a time"),
        ("--margin 0.02 --sd=-1", "--sd must be from 0 to 1"),
        ("--calibration 1e-200 --expected 0", "more modest"),
    ],
)
def test_a_plan_ignores_no_option_and_names_a_missing_one(cli, options, named):
    result = cli("plan", *options.split())
    assert (result.status, named in result.err) == (2, True)
