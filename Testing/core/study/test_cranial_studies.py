import csv
from dataclasses import replace

import numpy as np
import pytest

from inference_core import Cohort, InputError, estimate, evaluate, find_specimens, load_model, measure, train
from inference_core.formats.model_files import read_model_file
from inference_core.methods.model import METHODS, shipped_model
from inference_core.methods.osteometric import selection
from inference_core.methods.osteometric.variables import Sample, alike_in_groups, correlated_with_sex
from inference_core.progress import silent
from Testing.standins.skulls import skull, write_landmarks, write_skulls


@pytest.fixture(scope="module")
def tidy(data):
    return data / "cranial" / "ct-measurements.csv"


@pytest.fixture(scope="module")
def workflow(tidy, tmp_path_factory):
    return train(tidy, path := tmp_path_factory.mktemp("study") / "lab.safetensors", folds=3), path


def random_sample(people, variables):
    lengths = np.random.default_rng(0).normal(100, 4, (people, variables))
    numbers = np.arange(people)
    groups = np.where(numbers // 2 % 2, "A", "B")
    return Sample(tuple(map(str, range(variables))), lengths, numbers % 2 == 1, groups)


def test_the_workflow_ranks_real_crania_and_reports_each_step(workflow):
    study, path = workflow
    assert study.validation["balanced_accuracy"] > 0.82
    assert list(study.workflow.record["dropped"]) == ["OBB_L"]
    assert len({row["classifier"] for row in study.workflow.record["classifiers"]}) == 6
    assert study.workflow.variables[0]["variable"] == "ZYB"
    assert "Shapley" in (path.with_name("lab-study") / "study.html").read_text("utf-8")


def test_the_chosen_model_opens_whole(workflow):
    study, path = workflow
    saved, fitted = (estimate(skull(), model=model, own_population=True) for model in (path, study.model))
    assert saved.record("") == fitted.record("")
    assert saved.discriminant.classifier == "lda"
    assert estimate({"GOL": 180, "ZYB": 130}, model=path).discriminant.measurements == ("GOL", "ZYB")


def test_the_shapley_values_add_up_to_each_persons_score(workflow):
    study, _ = workflow
    model, sample = study.model.linear, study.workflow.sample
    scores = (sample.of_variables(model.names).lengths - model.centres) @ model.weights
    totals = sum(values for values, _ in study.workflow.shapley.values())
    is_complete = np.isfinite(scores)
    assert np.corrcoef(totals[is_complete], scores[is_complete])[0, 1] == pytest.approx(1)


def test_the_workbook_and_the_tidy_table_give_the_shipped_model(tidy):
    shipped = shipped_model("cranium").discriminant
    for table in (tidy, tidy.with_name("ct-measurements-as-published.xlsx")):
        fitted = train(table, recipe="discriminant", folds=2).model.discriminant
        assert list(fitted.names) == list(shipped.names)
        np.testing.assert_allclose(fitted.means, shipped.means)
        np.testing.assert_allclose(fitted.covariance, shipped.covariance, rtol=1e-6)


def test_the_shipped_model_is_not_validated_on_its_own_people(tidy):
    assert "NOT A VALIDATION" in evaluate(tidy).validation["protocol"]


def test_neither_a_gap_nor_the_search_gives_the_sex_away(tmp_path):
    """The sexes are alike, but that some men lack a measurement."""
    rng, mean = np.random.default_rng(0), measure(skull()).measurements
    with (path := tmp_path / "noise.csv").open("w", newline="") as file:
        (writer := csv.DictWriter(file, ["id", "sex", *mean])).writeheader()
        for number in range(80):
            row = {code: round(value * rng.normal(1, 0.03), 1) for code, value in mean.items()}
            gaps = {} if number % 2 else dict.fromkeys(["OBB_L", list(mean)[number // 2 % 10]], "")
            writer.writerow({"id": number, "sex": "MF"[number % 2], **row, **gaps})
    study = train(path, recipe="logistic", folds=3)
    assert study.validation["auc"] < 0.62
    assert "better than chance" in study.model.caveat


@pytest.mark.parametrize("classifier", selection.CLASSIFIERS)
def test_elimination_keeps_the_one_variable_that_tells(classifier):
    sample = random_sample(60, 12)
    sample.lengths[sample.is_female, 7] -= 40
    model = selection.select(sample, classifier, 0, silent).model
    assert (model.names, model.classifier, model.weights[0] < 0) == (("7",), classifier, True)


def test_the_filters_drop_what_differs_by_group_or_repeats_another():
    sample = random_sample(200, 4)
    sample.lengths[sample.is_female, :2] -= 8
    sample.lengths[sample.groups == "A", 0] += 4
    sample.lengths[:, 2] = sample.lengths[:, 1] + sample.lengths[:, 3] / 10
    assert 0 not in alike_in_groups(sample)
    assert len({1, 2} & set(kept := correlated_with_sex(sample).tolist())) == 1
    assert (0 in kept, 3 in kept) == (True, False)
    assert not len(alike_in_groups(replace(sample, groups=np.full(200, ""))))


def test_nasal_landmarks_train_a_model_that_takes_only_their_like(data, tmp_path):
    table = data / "landmarks" / "nasal.csv"
    study = train(table, path := tmp_path / "nose.safetensors", recipe="lda", folds=3)
    assert (len(study.predictions), study.validation["auc"] > 0.8) == (80, True)
    assert read_model_file(path, *METHODS).kind == "osteometric"
    points = next(iter(find_specimens(table).values())).points
    assert estimate(points, model=load_model(path)).p_female == estimate(points, model=study.model).p_female
    with pytest.raises(InputError, match="9 landmarks, where the model has 10"):
        estimate(dict(list(points.items())[:9]), model=path)
    with pytest.raises(InputError, match="Check the units"):
        estimate({name: point / 10 for name, point in points.items()}, model=path)


def test_landmarks_with_gaps_are_joined_to_a_table_by_name(data):
    folder = data / "landmarks"
    cohort = Cohort(folder / "zvejnieki-specimens.csv", landmarks=folder / "zvejnieki.csv")
    study = train(cohort, recipe="discriminant")
    assert any(
        np.isnan(point).any() for one in study.collection.people for point in one.entry.points.values()
    )
    assert all(prediction.decision for prediction in study.predictions)
    assert study.validation["auc"] > 0.7


def test_a_folder_of_landmark_files_gives_the_model_of_their_table(tmp_path):
    table = write_skulls(tmp_path / "skulls.csv", 16)
    (folder := tmp_path / "files").mkdir()
    for number, specimen in enumerate(find_specimens(table).values()):
        points = {name: None if np.isnan(p := specimen.points[name]).any() else p for name in skull()}
        write_landmarks(points, folder, (".nts", ".fcsv")[number % 3 == 0], f"{'MF'[number % 2]}_40_{number}")
    one, other = (train(source, recipe="discriminant").model.discriminant for source in (table, folder))
    assert (one.bone, one.names) == ("cranium", other.names)
    np.testing.assert_allclose(one.means, other.means, atol=0.005)
