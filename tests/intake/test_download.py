import pytest

from ctcore.cli import main
from ctcore.errors import InputError
from ctcore.intake.download import download_study
from ctcore.intake.limits import LIMITS
from tests.intake.datahub import ARCHIVE, datahub


def test_the_command_saves_a_study_and_shows_its_licence(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with datahub(monkeypatch):
        assert main(["download", "toy_2020"]) == 0
    output = capsys.readouterr()
    assert (tmp_path / output.out.strip()).read_bytes() == ARCHIVE
    assert "Downloading toy_2020" in output.err
    assert "Open terms for invented data" in output.err
    assert main(["download", "toy_2020"]) == 0, "a study that is here needs no network"


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("absent", "no public study"),
        ("cut_off", "connection failed"),
        ("login_page", "not a study's archive"),
        ("../toy_2020", "not a study id"),
    ],
)
def test_a_failed_download_leaves_nothing(tmp_path, monkeypatch, study, message):
    with datahub(monkeypatch), pytest.raises(InputError, match=message):
        download_study(study, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_study_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes", 100)
    with datahub(monkeypatch), pytest.raises(InputError, match="too large"):
        download_study("toy_2020", tmp_path)


def test_offline_the_message_says_where_to_get_it_and_how_to_load_it(tmp_path, monkeypatch):
    with datahub(monkeypatch):
        pass
    with pytest.raises(InputError, match=r"save http\S+/toy_2020.tar.gz .* ctcore inspect"):
        download_study("toy_2020", tmp_path)
