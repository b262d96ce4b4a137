import io
import zipfile

import numpy as np
import pytest

from ctcore.cohort.simulate import simulate
from ctcore.errors import InputError
from ctcore.tasks.request import Request
from ctcore.training.settings import preset
from ctcore.training.storage import load_model
from ctcore.training.train import train
from ctcore.workspace import jobs
from ctcore.workspace.cohorts import open_cohort
from ctcore.workspace.exchange import export_entry, import_entry
from ctcore.workspace.models import add_model
from ctcore.workspace.store import Workspace


@pytest.fixture
def elsewhere(tmp_path):
    return Workspace(tmp_path / "colleague")


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_a_cohort_arrives_with_its_filters(workspace, saved, elsewhere):
    arrived = import_entry(elsewhere, "c.zip", export_entry(workspace, saved))
    assert (arrived.name, arrived.where, arrived.digest) == (saved.name, saved.where, saved.digest)
    assert open_cohort(elsewhere, arrived).whole.digest == simulate(150).digest


def test_a_model_arrives_without_its_patients_and_scores_the_same(workspace, elsewhere):
    cohort = simulate(60)
    model = train(cohort, preset(epochs=1, n_repeats=1))
    content = export_entry(workspace, add_model(workspace, model, "Mine"))
    everything = b"".join(unzipped(content).values())
    assert not [id for id in cohort.ids if id.encode() in everything]
    arrived = load_model(elsewhere.model_folder(import_entry(elsewhere, "m.zip", content).id))
    values = model.values(cohort)
    np.testing.assert_array_equal(arrived.risk(values), model.risk(values))


def test_a_result_arrives_with_its_record_and_belongs_to_no_cohort(workspace, saved):
    job = jobs.describe_job(
        Request(task="evaluate", seed=3), name="Comparison", cohort=saved, command="c"
    )
    with workspace.adding(job) as folder:
        (folder / jobs.RESULT_FILE).write_text('{"c": 0.6}')
    arrived = import_entry(workspace, "r.zip", export_entry(workspace, job))
    assert jobs.result_of(workspace, arrived) == {"c": 0.6}
    assert (arrived.digest, arrived.options, arrived.command) == (saved.digest, job.options, "c")
    assert arrived.cohort is None


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda files: zipped(files)[:-40], "damaged"),
        (lambda files: b"id,time\n1,2\n", "Cohort page"),
        (lambda files: zipped({"notes.txt": "hello"}), "not a model"),
        (lambda files: zipped({"entry.json": files["entry.json"]}), "damaged"),
        (lambda files: zipped(files | {"cohort.ctcohort": "text"}), "damaged"),
        (lambda files: zipped(files | {"entry.json": '{"format": 99}'}), "newer"),
        (lambda files: zipped({"model.json": '{"format_version": 99}'}), "newer"),
    ],
)
def test_a_bad_file_is_refused_and_saves_nothing(workspace, saved, elsewhere, spoil, message):
    with pytest.raises(InputError, match=message):
        import_entry(elsewhere, "bad.zip", spoil(unzipped(export_entry(workspace, saved))))
    assert not list(elsewhere.root.glob("*/*"))
