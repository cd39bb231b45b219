import numpy as np
import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.tables.dataset import Roles, make_dataset

ROWS = 60
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": RANDOM.normal(size=ROWS), "y": np.resize(["a", "b"], ROWS)})


def features(frame, **roles):
    return list(make_dataset(frame, "y", Roles(**roles)).frame.columns)


def classes(values, **roles):
    return make_dataset(TABLE.assign(y=np.resize(values, ROWS)), "y", Roles(**roles)).classes


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(ROWS)),
        ("n", RANDOM.permutation(ROWS) + 1000),
        ("n", np.delete(np.arange(ROWS + 5), [3, 9, 20, 21, 40])),
        ("PassengerId", RANDOM.integers(0, 10**6, ROWS)),
        ("customer_id", RANDOM.integers(0, 80, ROWS) * 7),
        ("userid", RANDOM.integers(0, 10**6, ROWS)),
        ("Order No.", RANDOM.integers(0, 10**6, ROWS)),
        ("rownames", RANDOM.integers(0, 10**6, ROWS)),
        ("column_1", RANDOM.integers(0, 10**6, ROWS)),
        ("who", [f"person {number}" for number in range(ROWS)]),
        ("born", pd.date_range("2000-01-01", periods=ROWS)),
        ("return_next_5", RANDOM.normal(size=ROWS)),
        ("notes", np.nan),
        ("level", np.resize([0.3, 0.1 + 0.2], ROWS)),
    ],
)
def test_what_does_not_describe_a_row_is_left_out_and_told(name, values, caplog):
    caplog.set_level("INFO", "stockboost")
    assert features(TABLE.assign(**{name: values})) == ["x"]
    assert f"Not used as features: {name} (" in caplog.text


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", np.sort(RANDOM.choice(10**6, ROWS, replace=False))),
        ("acid", RANDOM.random(ROWS)),
        ("amount_paid", RANDOM.choice(10**6, ROWS, replace=False)),
        ("maxbid", RANDOM.choice(10**6, ROWS, replace=False)),
        ("week_number", np.resize(np.arange(20), ROWS)),
        ("age", np.arange(ROWS) + 10),
        ("subject", np.resize(["algebra", "art", "biology", "history", "music", "physics"], ROWS)),
        ("dose", np.arange(20).repeat(3)),
        ("store_id", np.resize([1, 2, 3], ROWS)),
        ("town", np.resize(list("abcdefghij"), ROWS)),
    ],
)
def test_measurements_and_categories_are_kept(name, values):
    assert features(TABLE.assign(**{name: values})) == ["x", name]


def test_a_lone_column_that_counts_up_is_the_measurement():
    assert features(TABLE.assign(x=np.arange(ROWS))) == ["x"]


def test_use_and_drop_override():
    frame = TABLE.assign(id=np.arange(ROWS), z=1.5)
    assert features(frame, use=("ID", "z")) == ["id", "z"]
    assert features(frame, drop=("x",)) == ["z"]
    with pytest.raises(StockboostError, match="No column is left"):
        features(frame, drop=("x", "z"))


@pytest.mark.parametrize("name", ["date", "close_next_3"])
def test_not_even_use_lets_the_date_or_the_future_in(name):
    frame = TABLE.assign(date=pd.date_range("2020-01-01", periods=ROWS), close_next_3=1.0)
    with pytest.raises(StockboostError, match=f"'{name}' cannot be a feature"):
        features(frame, use=("x", name))


def test_a_file_written_newest_first_gives_the_same_rows():
    frame = TABLE.assign(date=pd.date_range("2020-01-01", periods=ROWS // 3).repeat(3))
    turned = make_dataset(frame.iloc[::-1], "y", Roles())
    pd.testing.assert_frame_equal(turned.frame, frame[["x"]])
    assert turned.summary() == {
        "rows": ROWS,
        "date_column": "date",
        "first": "2020-01-01",
        "last": "2020-01-20",
    }


def test_dropping_the_date_does_not_lose_the_time_order():
    frame = TABLE.assign(date=pd.date_range("2020-01-01", periods=ROWS))
    assert make_dataset(frame, "y", Roles(drop=("date",))).dates is not None


def test_dates_that_cannot_be_read_are_not_shuffled_in_silence():
    frame = TABLE.assign(Date=[f"week {number}" for number in range(ROWS)])
    with pytest.raises(StockboostError, match="--drop Date"):
        features(frame)
    assert features(frame, drop=("date",)) == ["x"]


@pytest.mark.parametrize(
    ("columns", "ordered_by"),
    [
        ({"year": np.arange(ROWS)[::-1] + 1950}, "year"),
        ({"Time": (1990 + np.arange(ROWS) / 12).round(3)}, "Time"),
        ({"year": np.resize(np.arange(2000, 2010), ROWS), "firm": np.repeat(list("abcdef"), 10)}, "year"),
        ({"year": np.arange(2000, 2005).repeat(12), "month": np.resize(np.arange(12), ROWS)}, "year"),
        ({"year": RANDOM.integers(2000, 2010, ROWS), "make": RANDOM.choice(list("abcdef"), ROWS)}, None),
        ({"time": np.sort(RANDOM.exponential(size=ROWS))}, None),
    ],
)
def test_the_period_of_a_series_or_a_panel_orders_the_rows_and_stays_a_feature(columns, ordered_by):
    frame = TABLE.assign(**columns)
    dataset = make_dataset(frame, "y", Roles())
    assert dataset.summary().get("date_column") == ordered_by
    assert list(dataset.frame) == ["x", *columns]
    assert not ordered_by or dataset.frame[ordered_by].is_monotonic_increasing
    assert make_dataset(frame, "y", Roles(date="none")).dates is None


def test_a_named_index_groups_or_orders_the_rows_and_is_no_feature():
    panel = TABLE.assign(person=np.arange(20).repeat(3), year=np.resize([2001, 2002, 2003], ROWS))
    dataset = make_dataset(panel.set_index(["person", "year"]), "y", Roles())
    assert (dataset.group_name, list(dataset.frame)) == ("person", ["x"])
    dataset = make_dataset(TABLE.set_axis(pd.RangeIndex(1950, 2010, name="year")), "y", Roles())
    assert (dataset.dates.name, list(dataset.frame)) == ("year", ["x"])


def test_a_date_of_birth_does_not_order_the_rows():
    frame = TABLE.assign(birth_date=pd.date_range("1970-01-01", periods=ROWS))
    assert make_dataset(frame, "y", Roles()).dates is None


def test_a_few_numbered_people_are_groups():
    frame = TABLE.assign(Subject=np.resize([f"S{number}" for number in range(6)], ROWS))
    assert make_dataset(frame, "y", Roles()).group_name == "Subject"


def test_classes_or_a_quantity():
    assert classes([3, 1, 2]) == (1, 2, 3)
    assert classes([3, 1, 2], task="regress") == ()
    assert classes([0.1, 0.2, 0.3]) == ()
    assert classes([0.1, 0.2, 0.3], task="classify") == (0.1, 0.2, 0.3)
    assert classes(np.arange(25)) == ()


def test_rows_with_no_answer_are_left_out_and_whole_labels_stay_whole():
    dataset = make_dataset(TABLE.assign(y=np.resize([0, 1, np.nan], ROWS)), "y", Roles())
    assert (len(dataset), repr(dataset.classes)) == (40, "(0, 1)")


def test_the_positive_class_comes_last():
    assert classes(["fraud", "honest"], positive="Fraud") == ("honest", "fraud")
    assert classes([0, 1], positive="0") == (1, 0)
    with pytest.raises(StockboostError, match="holds: fraud, honest"):
        classes(["fraud", "honest"], positive="spam")


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("good", "bad", "bad"),
        ("bad", "good", "good"),
        ("Yes", "No", "Yes"),
        ("up", "down", "up"),
        ("spam", "not spam", "spam"),
        ("Y", "N", "Y"),
        ("y", "x", "x"),
        (1, 0, 1),
        (1, -1, 1),
        (True, False, True),
    ],
)
def test_the_rarer_class_is_positive_unless_the_names_say_otherwise(common, rare, positive):
    assert classes([common, common, rare])[1] == positive


@pytest.mark.parametrize("name", ["nr", "patient_id", "CustomerID", "Subject"])
def test_a_repeated_identifier_groups_the_rows_and_is_no_feature(name):
    frame = TABLE.assign(**{name: np.resize(np.arange(20), ROWS)})
    dataset = make_dataset(frame, "y", Roles())
    assert (dataset.group_name, list(dataset.frame), dataset.groups.max()) == (name, ["x"], 19)
    for roles in (Roles(group="none"), Roles(use=("x", name))):
        dataset = make_dataset(frame, "y", roles)
        assert (dataset.groups, list(dataset.frame)) == (None, ["x", name])
    assert make_dataset(frame, "y", Roles(drop=(name,))).group_name == name


def test_repeated_measurements_are_recognised_under_any_name():
    frame = TABLE.assign(chick=np.arange(20).repeat(3), diet=np.resize([1, 2], 20).repeat(3))
    assert make_dataset(frame, "y", Roles()).group_name == "chick"


def test_rows_with_no_group_are_not_one_group():
    frame = TABLE.assign(g=np.resize(["a", "a", None], ROWS))
    assert len(set(make_dataset(frame, "y", Roles(group="g")).groups)) == 1 + ROWS // 3


def test_weights_have_a_mean_of_one_and_are_no_feature():
    dataset = make_dataset(TABLE.assign(w=np.resize([0, 100, 300], ROWS)), "y", Roles(weight="w"))
    assert (list(dataset.frame), len(dataset)) == (["x"], 40)
    assert dataset.weights[:2] == pytest.approx([0.5, 1.5])


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, -2], "Line 1 has a weight of -2"), ([1, np.nan], "Line 1 has no weight"), ([0], "Every weight")],
)
def test_a_bad_weight_is_named(weights, message):
    with pytest.raises(StockboostError, match=message):
        features(TABLE.assign(w=np.resize(weights, ROWS)), weight="w")
