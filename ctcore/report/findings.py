"""A report's results. Each part opens with its answer."""

from ctcore.cohort.cohort import Cohort
from ctcore.evaluation import strata_tables
from ctcore.evaluation.results import Evaluation
from ctcore.evaluation.scores import model_score
from ctcore.evaluation.strata import stratify
from ctcore.evaluation.tables import performance_table
from ctcore.evaluation.verdict import answers, calibration_verdict
from ctcore.explain.graphs import draw
from ctcore.explain.results import Explanation
from ctcore.figures.comparison import c_index_figure, calibration_figure
from ctcore.figures.features import effects_figure, vis_figure
from ctcore.figures.network import network_height, network_html
from ctcore.figures.strata import strata_figure
from ctcore.report.document import Block, Chart, Embedded, Table, Text
from ctcore.training.trained import Model


def comparison(evaluation: Evaluation) -> list[Block]:
    return [
        Text(" ".join(answers(evaluation)), "lead"),
        Chart(c_index_figure(evaluation), "C-index"),
        Table(performance_table(evaluation), "comparison"),
    ]


def calibration(evaluation: Evaluation) -> list[Block]:
    return [
        Text(calibration_verdict(evaluation)),
        Chart(calibration_figure(evaluation), "calibration"),
    ]


def risk_groups(model: Model, cohort: Cohort) -> list[Block]:
    """Always at the median, which no outcome has a say in."""
    strata = stratify(cohort, model_score(model, cohort))
    return [
        Text(strata_tables.describe(strata), "lead"),
        Chart(strata_figure(strata), "risk groups"),
        Table(strata_tables.group_table(strata), "risk groups"),
        Text(strata_tables.proportional_hazards_text(strata)),
        *map(Text, strata_tables.cautions(strata)),
        Text(strata_tables.method_text(strata), "note"),
    ]


def features(explanation: Explanation) -> list[Block]:
    return [
        Text(explanation.describe_importance(), "lead"),
        Chart(effects_figure(explanation), "effects"),
        Text(
            "An effect compares the model's risk at two values: mutated and wild type, a number's "
            "quartiles, or a category's two commonest levels. Above zero is worse. Its line is "
            "the range across members; the other lines are 95% intervals.",
            "note",
        ),
        Text(explanation.describe_vis()),
        Chart(vis_figure(explanation), "VIS ranking"),
        Text(
            f"VIS adds up the {explanation.k} largest attention weights from a feature to the "
            f"others, in layer {explanation.layer}. It shows where the model looks, and not "
            "whether risk rises or falls.",
            "note",
        ),
    ]


def networks(explanation: Explanation) -> list[Block]:
    drawing, groups = draw(explanation), explanation.networks
    note = "Edges are mean attention, so genes that often occur together get wide ones."
    if groups and groups.n_set_aside:
        note += f" {groups.n_set_aside:,} patients {groups.reason} are set aside."
    return [
        Text(f"Interactions between features: {explanation.describe_support()}", "lead"),
        Embedded(network_html(drawing), network_height(drawing), "networks"),
        Text(f"{drawing.describe()} {note}", "note"),
    ]
