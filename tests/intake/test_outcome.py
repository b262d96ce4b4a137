"""Endpoints, status values and dates."""

import numpy as np
import pytest

from ctcore.errors import InputError, Question
from tests.intake.support import FEATURES, clean_frame, names, read, reasons, warned

EVENTS = clean_frame()["os_status"].to_numpy() == 1


def recoded(event, censored, name="os_status"):
    frame = clean_frame().assign(os_status=np.where(EVENTS, event, censored))
    return frame.rename(columns={"os_status": name})


@pytest.mark.parametrize(
    ("time", "status", "unit", "endpoint"),
    [
        ("OS.time", "OS", None, "Overall survival"),
        ("OS", "OS_event", None, "Overall survival"),
        ("futime", "fustat", None, "Survival"),
        ("futime", "death", None, "Overall survival"),
        ("t", "e", None, "Survival"),
        ("Survival (days)", "Dead", "days", "Overall survival"),
        ("Follow-up time [years]", "Status", "years", "Survival"),
        ("overallSurvivalMonths", "overallSurvivalStatus", "months", "Overall survival"),
        ("Survival months", "Status (0=alive, 1=dead)", "months", "Survival"),
        ("rfstime", "status", None, "Recurrence-free survival"),
        ("Disease Free (Months)", "Disease Free Status", "months", "Disease-free survival"),
        ("pfs_weeks", "progressed", "weeks", "Progression-free survival"),
        ("time_to_event", "event", None, "Survival"),
        ("OS from diagnosis (months)", "Dead (Y/N)", "months", "Overall survival"),
        ("tt_os_dx_mos", "os_dx_status", "months", "Overall survival"),
        ("t.dmfs", "e.dmfs", None, "Metastasis-free survival"),
        ("_t", "_d", None, "Survival"),
        ("months_os", "event_os", "months", "Overall survival"),
        ("clin.OS.time", "clin.OS", None, "Overall survival"),
        ("donor_survival_time", "donor_vital_status", None, "Overall survival"),
        ("OS (months, from biopsy)", "OS status [at cut-off]", "months", "Overall survival"),
        ("PFS_days_inv", "PFS_event_inv", "days", "Progression-free survival"),
        ("Days to death or last contact", "dead", "days", "Overall survival"),
        ("monthsToDeath", "Has the patient died?", "months", "Overall survival"),
    ],
)
def test_usual_names_need_no_option(tmp_path, time, status, unit, endpoint):
    frame = clean_frame().rename(columns={"os_months": time, "os_status": status})
    cohort = read(tmp_path, frame)
    assert (cohort.roles.time, cohort.roles.event) == ((time,), status)
    assert (cohort.time_unit, cohort.endpoint, names(cohort)) == (unit, endpoint, FEATURES)
    np.testing.assert_array_equal(cohort.event, EVENTS)


@pytest.mark.parametrize(
    ("event", "censored", "name"),
    [
        ("DECEASED", "LIVING", "os_status"),
        ("1.0", "0.0", "os_status"),
        ("Yes", "No", "died"),
        ("DOD", "AWD", "status"),
        ("Muerta", "Viva", "status"),
        ("2, Dead", "1, Alive", "status"),
        ("event", "censored", "censor"),
        ("Dead", "Lost to follow-up", "vital status"),
        ("0", "1", "CNSR"),
        ("0:Dead", "1:Alive", "status"),
        ("Died of other causes", "Alive", "status"),
        ("1", "2", "Died (1=yes, 2=no)"),
        ("0", "1", "status (1=alive)"),
        ("1", "2", "status (1=dead, 2=alive)"),
        ("1", "0", "Censor (alive=0; dead=1)"),
        ("0", "1", "status (dead=0 - alive=1)"),
        ("0", "1", "status (0: dead, 1: alive)"),
        ("0", "1", "status (0-dead, 1-alive)"),
        ("0", "1", "status (dead: 0)"),
        ("1.00", ".00", "status"),
        ("\uff24\uff45\uff41\uff44", "Alive", "status"),
    ],
)
def test_clear_codings(tmp_path, event, censored, name):
    np.testing.assert_array_equal(read(tmp_path, recoded(event, censored, name)).event, EVENTS)


@pytest.mark.parametrize(
    ("event", "censored", "name"),
    [
        ("0", "1", "censored"),
        ("no", "yes", "alive"),
        ("1", "2", "died"),
        ("1", "0", "status (0=A, 1=B)"),
        ("A", "B", "status"),
        ("3", "1", "status"),
        ("Relapse", "Alive", "status"),
        ("0", "1", "overall_survival"),
        ("0", "1", "Vital status recode (study cutoff used)"),
        ("0", "1", "PUF_VITAL_STATUS"),
    ],
)
def test_unclear_codings_are_asked_about(tmp_path, event, censored, name):
    frame = recoded(event, censored, name)
    with pytest.raises(Question) as asked:
        read(tmp_path, frame)
    assert (asked.value.option, set(asked.value.choices)) == ("event_value", {event, censored})
    np.testing.assert_array_equal(read(tmp_path, frame, event_value=event).event, EVENTS)


@pytest.mark.parametrize(
    ("column", "dead", "alive"),
    [
        ("date_of_death", "2020-01-01", ""),
        ("Cause of death", "Sepsis", "NA"),
        ("death_from_cancer", "Died of Disease", "Living"),
    ],
)
def test_codes_that_another_column_contradicts_are_asked_about(tmp_path, column, dead, alive):
    witness = {column: np.where(EVENTS, dead, alive)}
    np.testing.assert_array_equal(read(tmp_path, recoded(1, 0).assign(**witness)).event, EVENTS)
    for event, censored in ((0, 1), (1, 2)):
        with pytest.raises(Question, match=f"disagrees with {column}"):
            read(tmp_path, recoded(event, censored).assign(**witness))


@pytest.mark.parametrize(
    "name", ["no_event", "lost", "lebt", "status_0dead_1alive", "zensiert", "Supervivencia"]
)
def test_naming_a_column_does_not_settle_its_direction(tmp_path, name):
    with pytest.raises(Question, match="Which of them"):
        read(tmp_path, recoded("0", "1", name), event=name)


def test_a_forms_yes_and_no_are_asked_about_in_other_languages_too(tmp_path):
    with pytest.raises(Question, match="Which of them"):
        read(tmp_path, recoded("1", "2", "exitus"), event="exitus")
    with pytest.raises(Question, match="mean a response"):
        read(tmp_path, recoded("1", "0", "sin_respuesta"), response="sin_respuesta")


def test_a_code_for_unknown_is_no_time(tmp_path):
    frame = clean_frame()
    frame.loc[0, "os_months"] = 9999
    assert "code for unknown" in reasons(read(tmp_path, frame).excluded)["0001"]
    assert warned(read(tmp_path, frame.rename(columns={"os_months": "time"})), "time=9999")


def test_a_legend_elsewhere_in_the_file_is_heeded(tmp_path):
    header, rows = recoded(0, 1).to_csv(index=False).split("\n", 1)
    with pytest.raises(Question, match="says 0 = dead"):
        read(tmp_path, f"{header}\n{rows}Status codes: 0 = dead; 1 = alive\n")
    cohort = read(tmp_path, f"{header}\n,,0=dead 1=alive,years,,mut/Mb,,\n{rows}")
    np.testing.assert_array_equal(cohort.event, EVENTS)
    assert cohort.labels["tmb"].endswith("/Mb)")


def test_a_column_that_marks_only_events_is_asked_about(tmp_path):
    frame = recoded("Y", "", "died")
    with pytest.raises(Question, match="--blank-status"):
        read(tmp_path, frame)
    np.testing.assert_array_equal(read(tmp_path, frame, blank_status="censored").event, EVENTS)
    assert warned(read(tmp_path, frame, blank_status="unknown"), "nobody is censored")


def test_a_time_that_names_its_own_unit_is_converted(tmp_path):
    text = "id,time,status\na,2 weeks,1\nb,21d,0\nc,1 wk,1\n"
    cohort = read(tmp_path, text)
    assert (list(cohort.time), cohort.time_unit) == (pytest.approx([2, 3, 1]), "weeks")
    few = "id,time,status\na,2,1\nb,21 days,0\nc,4+,0\n"
    with pytest.raises(Question, match="--time-unit"):
        read(tmp_path, few)
    cohort = read(tmp_path, few, time_unit="weeks")
    assert list(cohort.time) == pytest.approx([2, 3, 4])
    assert warned(cohort, "1 cell in another unit")


def test_censoring_a_competing_event_is_warned_about(tmp_path):
    frame = clean_frame().assign(os_status=[0, 1, 2] * 8)
    assert warned(read(tmp_path, frame, event_value=2), "overstates absolute risk")
    both = read(tmp_path, frame, event_value="1,2")
    assert both.event.sum() == 16
    assert not warned(both, "overstates")


def test_overall_survival_is_the_default_and_others_can_be_chosen(tmp_path):
    frame = clean_frame().assign(pfs_days=np.arange(24) * 3.5, pfs_event=[0, 1] * 12)
    assert warned(read(tmp_path, frame), "Other endpoints", "PFS")
    chosen = read(tmp_path, frame, endpoint="pfs")
    assert (chosen.event.sum(), chosen.time_unit, names(chosen)) == (12, "days", FEATURES)
    with pytest.raises(Question, match="DFS, PFS"):
        read(tmp_path, frame.rename(columns=lambda name: name.replace("os_", "dfs_")))


def test_a_plain_time_with_two_statuses_is_asked_about(tmp_path):
    frame = clean_frame().rename(columns={"os_months": "time", "os_status": "status"})
    with pytest.raises(Question, match="status, death"):
        read(tmp_path, frame.assign(death=[0, 1] * 12))


def dated(start, end):
    return f"id,status,diagnosis_date,last_contact\na,1,{start},{end}\nb,0,{start},{start}\n"


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2019-03-02", "2020-01-25 10:30:00"),
        ("02/03/2019", "25/01/2020"),
        ("3/2/19", "1/25/20"),
        ("2.3.2019", "25.01.2020"),
        ("02MAR2019", "25-Jan-20"),
        ('"March 2, 2019"', "25th January 2020"),
        ("20190302", "20200125"),
        ("43526", "2020/1/25"),
    ],
)
def test_time_from_dates(tmp_path, start, end):
    cohort = read(tmp_path, dated(start, end))
    assert (list(cohort.time), cohort.time_unit) == ([329, 0], "days")


@pytest.mark.parametrize("born", ["15-Mar-74", "15/03/74", "15MAR74", '"March 15, 74"'])
def test_a_year_of_two_digits_is_in_the_past(tmp_path, born):
    assert read(tmp_path, dated(born, "1974-03-25")).time[0] == 10


def test_a_birth_is_before_the_end_of_follow_up(tmp_path):
    text = "id,status,birth,seen\na,1,15/03/24,15/03/14\n"
    assert read(tmp_path, text, start="birth", end="seen").time[0] == pytest.approx(
        90 * 365.25, abs=2
    )


def test_dates_that_read_two_ways_are_asked_about(tmp_path):
    text = dated("01/02/2020", "03/04/2020")
    with pytest.raises(Question, match="01/02/2020"):
        read(tmp_path, text)
    assert read(tmp_path, text, date_order="dmy").time[0] == 62
    assert read(tmp_path, text, date_order="mdy", time_unit="weeks").time[0] == pytest.approx(
        62 / 7
    )


@pytest.mark.parametrize("no_date", ["", "0", "1900-01-01 00:00:00", "9999/12/31", "1 Jan 1900"])
def test_a_date_of_death_stands_for_the_status(tmp_path, no_date):
    cohort = read(
        tmp_path,
        "record_id,date_of_surgery,date_of_death,last_follow_up\n"
        f"a,2020-01-01,2020-01-11,2020-01-05\nb,2020-01-01,{no_date},2020-01-21\n"
        "c,2020-01-01,,2020-13-45\nd,2020-01-01,2020-01-31,\n",
    )
    assert (list(cohort.time), list(cohort.event)) == ([10, 20, 30], [True, False, True])
    assert "No readable date" in reasons(cohort.excluded)["c"]


def test_the_first_of_several_event_dates_ends_follow_up(tmp_path):
    cohort = read(
        tmp_path,
        "id,start,death,progression,last_seen,os_status\n"
        "a,2020-01-01,2020-01-31,2020-01-11,2020-01-31,1\n"
        "b,2020-01-01,2020-01-21,,2020-01-15,1\n"
        "c,2020-01-01,,2020-01-06,2020-03-01,0\n"
        "d,2020-01-01,-,,2020-01-31,0\n",
        start="start",
        end=["last_seen", "death", "progression"],
    )
    assert (list(cohort.time), list(cohort.event)) == ([10, 20, 5, 30], [1, 1, 1, 0])
    assert cohort.endpoint == "Progression-free survival"


def test_a_column_of_dates_is_no_time(tmp_path):
    with pytest.raises(InputError, match="--start, --end"):
        read(tmp_path, dated("2020-01-01", "2020-02-01"), time="last_contact")


def test_survivors_without_a_time_are_a_question(tmp_path):
    frame = clean_frame()
    frame = frame.assign(os_months=frame["os_months"].where(EVENTS), x=frame["os_months"] + EVENTS)
    with pytest.raises(Question, match="os_months is empty for 8 of the 8") as asked:
        read(tmp_path, frame)
    assert {"x", "os_months"} <= set(asked.value.choices)
    cohort = read(tmp_path, frame, last_contact="x")
    np.testing.assert_array_equal(cohort.time, clean_frame()["os_months"])
    without = read(tmp_path, frame, last_contact="os_months")
    assert warned(without, "100% of the censored", "biases")


@pytest.mark.parametrize(
    ("death", "contact", "scale", "status"),
    [
        ("Days to death (from surgery)", "Days to last contact (from surgery)", 1, False),
        ("clin.days_to_death", "clin.days_to_last_known_alive", 1, True),
        ("death_days", "last_seen_weeks", 1 / 7, False),
        ("os_days", "follow_up_days", 1, True),
    ],
)
def test_time_split_between_death_and_last_contact(tmp_path, death, contact, scale, status):
    frame = clean_frame()
    time = frame.pop("os_months")
    frame = frame.assign(**{death: time.where(EVENTS, "NP"), contact: (time * scale).mask(EVENTS)})
    cohort = read(tmp_path, frame if status else frame.drop(columns="os_status"))
    np.testing.assert_allclose(cohort.time, time)
    assert (list(cohort.event), names(cohort)) == (list(EVENTS), FEATURES)


INTERVALS = ["a,7,9,1,30", "a,0,7,0,", "b,2,5,0,41", "b,5,8,0,35", "c,0,3,1,44", "c,3,6,0,40"]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ("tstart,tstop", {}),
        ("time1,time2", {}),
        ("start_day,end_day", {"start": "start_day", "end": "end_day"}),
        ("from,until", {"entry": "from", "time": "until"}),
    ],
)
def test_rows_with_a_start_and_a_stop_are_joined(tmp_path, columns, options):
    text = "\n".join([f"id,{columns},event,albumin", *INTERVALS])
    cohort = read(tmp_path, text, **options)
    assert (list(cohort.time), list(cohort.event)) == ([9, 8, 3], [1, 0, 1])
    assert list(cohort.outcome.entry) == [0, 2, 0]
    np.testing.assert_array_equal(cohort.table["albumin"], [np.nan, 41, 44])
    assert warned(cohort, "1 patient with rows after an event")


def test_intervals_from_zero_are_plain_survival_and_overlaps_are_refused(tmp_path):
    text = "\n".join(["id,tstart,tstop,event,albumin", *INTERVALS])
    assert read(tmp_path, text.replace("b,2", "b,0")).outcome.entry is None
    with pytest.raises(InputError, match="different outcomes: b"):
        read(tmp_path, text.replace("b,5", "b,4"))


def test_an_age_at_entry_goes_with_an_age_at_exit(tmp_path):
    frame = clean_frame().rename(columns={"os_months": "age_exit"}).assign(age_entry=0.5)
    assert warned(read(tmp_path, frame, time="age_exit"), "age_entry", "--entry")


def test_events_without_a_time_are_refused_for_that_reason(tmp_path):
    frame = clean_frame()
    with pytest.raises(InputError, match="No patient with the event has a time in os_months"):
        read(tmp_path, frame.assign(os_months=frame["os_months"].mask(EVENTS)))
