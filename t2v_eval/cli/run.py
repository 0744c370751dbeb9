import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import finish
from t2v_eval.reporting.formats import check_output


def command(
    model: options.Model,
    suite: options.Suite = "social",
    mode: options.Mode = "told",
    checkpoint: options.Checkpoint = None,
    seeds: options.Seeds = "0",
    limit: options.Limit = None,
    settings: options.Settings = None,
    out: options.Out = None,
    judge: options.Judge = "auto",
    protocol: options.Protocol = "default",
    base_url: options.BaseUrl = None,
    votes: options.Votes = None,
    checks: options.Checks = None,
    judge_settings: options.JudgeSettings = None,
    decoder: options.Decoder = "pyav",
    early_stop: options.EarlyStop = False,
    vote: options.Vote = "unanimous",
    unscored: options.Unscored = "skip",
    format: options.Format = None,
    output: options.Output = None,
    shard: options.Shard = None,
    dry_run: options.DryRun = False,
    max_cost: options.MaxCost = None,
    yes: options.Yes = False,
    resend: options.Resend = False,
) -> None:
    """Generate, score and report."""
    arguments = options.parsed(locals(), without=("format", "output"))
    check_output(output, format)
    finish(t2v_eval.run(**arguments), format, output)
