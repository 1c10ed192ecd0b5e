"""Studies of surfaces. The jaws are synthetic unless a test asks for `data`."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import trimesh

from inference_core import Cohort, InputError, estimate, evaluate, explore, load_model, train
from inference_core.anatomy.template import load_template
from inference_core.formats.landmarks import read_markups
from inference_core.osteometry import LANDMARKS
from inference_core.progress import silent
from inference_core.study import recipes, specimens, training
from inference_core.study.collection import gather
from inference_core.study.metrics import summarize
from inference_core.study.splits import deal_folds, sexes_of
from inference_core.study.study_folder import saliency_of_cases
from Testing.standins.altered_jaws import mirrored, moved
from Testing.standins.cohorts import distances_to, write_cohort, write_rows

POINTS = 512


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("Zbirka čeljusti")


@pytest.fixture(scope="module")
def cohort(root):
    folder = write_cohort(root / "jaws", 10, female_scale=0.93, swollen_in_men="chin")
    return Cohort(folder, cache=root / "mandiblesex-cache")


@pytest.fixture(scope="module")
def study(cohort, root):
    return train(cohort.path, root / "lab.safetensors", points=POINTS)


@pytest.fixture
def short_training(monkeypatch):
    for name, schedule in recipes.SCHEDULES.items():
        monkeypatch.setitem(recipes.SCHEDULES, name, replace(schedule, epochs=2))


def test_a_small_collection_refits_all_but_the_encoder(study, root):
    model, shipped = load_model(root / "lab.safetensors"), load_model()
    assert (study.recipe, model.encoder.points) == ("frozen", POINTS)
    torch.testing.assert_close(model.encoder.state_dict(), shipped.encoder.state_dict())
    assert model.classifier.counts.tolist() == model.discriminant.counts.tolist() == [10, 10]
    assert model.provenance["validation"]["auc"] == study.record()["cross_validation"]["auc"] > 0.9


def test_a_studys_prediction_is_what_estimate_gives(study):
    prediction = study.predictions[0]
    result = estimate(prediction.specimen.entry.path, model=prediction.model)
    assert (result.sex, result.p_female) == pytest.approx(prediction.outcome)


def test_the_study_folder_holds_the_report_predictions_and_landmarks(study, root):
    folder = root / "lab-study"
    table = pd.read_csv(folder / "predictions.csv")
    assert table.p_female.tolist() == pytest.approx([one.outcome[1] for one in study.predictions], abs=1e-4)
    for name in table.landmarks:
        # As SlicerMorph reads them.
        points = pd.DataFrame(pd.read_json(folder / name)["markups"][0]["controlPoints"])
        assert (tuple(points.label), set(points.description)) == (LANDMARKS, {""})
    found = study.predictions[0].specimen.landmarks
    assert read_markups(folder / table.landmarks[0])["gnathion"] == pytest.approx(found["gnathion"], abs=0.01)
    page = (folder / "study.html").read_text("utf-8")
    assert page.count("data:image/jpeg") == 3 + 20
    assert "Saliency of right and wrong cases" in page


def test_the_same_seed_gives_the_same_file_without_preparing_again(
    study, cohort, root, tmp_path, monkeypatch
):
    monkeypatch.delattr(specimens, "measure_specimen")
    elsewhere = shutil.copytree(cohort.path, tmp_path / "moved")
    train(replace(cohort, path=elsewhere), points=POINTS).model.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (root / "lab.safetensors").read_bytes()


def test_a_changed_file_and_a_damaged_cache_are_prepared_again(study, tmp_path):
    first, second = (one.specimen for one in study.predictions[:2])
    entry, how = (
        replace(first.entry, path=tmp_path / "jaw.ply"),
        specimens.Preparation(cache=tmp_path / "cache"),
    )
    for source in (first, second):
        shutil.copy(source.entry.path, entry.path)
        (prepared,) = specimens.prepare([entry], how)
        assert prepared.measurements == pytest.approx(source.measurements)
    prepared.stored.write_bytes(prepared.stored.read_bytes()[:-5000])
    assert specimens.prepare([entry], how)[0].jaw().surface.area == pytest.approx(second.jaw().surface.area)


def test_shuffled_sexes_give_chance(study):
    people, fitter, areas = study.collection.people, recipes.Fitter("frozen", POINTS, 0), []
    for seed in range(6):
        sexes = np.random.default_rng(seed).permutation([person.entry.sex for person in people])
        shuffled = [
            replace(one, entry=replace(one.entry, sex=sex)) for one, sex in zip(people, sexes, strict=True)
        ]
        predictions = training.cross_validate(fitter, shuffled, deal_folds(shuffled, 3, seed), silent)
        areas.append(summarize([one.outcome for one in predictions], sexes_of(shuffled))["auc"])
    assert 0.3 < np.mean(areas) < 0.62


def test_the_papers_recipe_never_sees_its_test_set(study, cohort, monkeypatch, short_training):
    seen, fit = [], recipes.Fitter.fit

    def watched(self, people, *arguments):
        seen.extend(person.entry.name for person in people)
        return fit(self, people, *arguments)

    monkeypatch.setattr(recipes.Fitter, "fit", watched)
    paper = train(cohort, recipe="paper", points=POINTS)
    tested = {one.specimen.entry.name for one in paper.predictions}
    assert (len(seen), len(tested), tested & set(seen)) == (16, 4, set())
    assert paper.model.classifier.counts.tolist() == [2, 2]
    assert len(evaluate(cohort, model=paper.model).predictions) == 4


def test_a_killed_command_resumes_to_the_same_model(study, cohort, root):
    command = [
        sys.executable,
        "-m",
        "inference_core",
        "train",
        cohort.path,
        "--recipe=paper",
        f"--points={POINTS}",
    ]
    command += ["--out", root / "killed.safetensors"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "6% Fitting: training" in line)
        process.kill()
    assert not (root / "killed.safetensors").exists()
    stages = []
    resumed = train(cohort, recipe="paper", points=POINTS, progress=lambda *stage: stages.append(stage))
    assert min(done for stage, done in stages if "training" in stage) >= 0.06
    assert not list(cohort.cache.glob("*.pt"))
    straight = train(cohort, recipe="paper", points=POINTS)
    assert resumed.history == straight.history
    np.testing.assert_array_equal(resumed.model.classifier.weights, straight.model.classifier.weights)


def test_a_large_collection_is_fine_tuned(study, cohort, monkeypatch, short_training):
    monkeypatch.setattr(training, "FINETUNE_FROM", 10)
    tuned = train(cohort, points=POINTS)
    assert (tuned.recipe, len(tuned.history)) == ("finetune", 3)
    assert tuned.figures["auc"] > 0.8
    assert tuned.model.classifier.counts.tolist() == [2, 2]


def test_a_hierarchical_model_saves_and_estimates_with_saliency(study, tmp_path, short_training):
    people = study.collection.people
    model = recipes.Fitter("hierarchical", POINTS, 0).fit(people).model
    model.save(tmp_path / "model")
    direct, loaded = (estimate(people[0].entry.path, model=one) for one in (model, tmp_path / "model"))
    assert loaded.fitted_model.encoder.architecture == "hierarchical"
    assert loaded.p_female == direct.p_female
    assert (loaded.saliency.min(), loaded.saliency.max()) == (0, 1)


def test_the_saliency_finds_the_planted_chin(study):
    saliency = np.concatenate(list(saliency_of_cases(study.predictions[:4], silent).values())).mean(0)
    assert saliency[distances_to("chin", load_template().mesh.vertices) < 10].mean() > 2 * saliency.mean()


def test_evaluate_accounts_for_every_row_of_an_untidy_collection(study, cohort, tmp_path, head_file):
    people = study.collection.people[6:14]
    rows = [
        {
            "file": one.entry.path,
            "sex": one.entry.sex,
            "CDL": round(one.measurements["bicondylar_breadth"] - 2, 2),
        }
        for one in people
    ]
    rng, jaw = np.random.default_rng(0), trimesh.load_mesh(people[0].entry.path)
    mirrored(moved(jaw, rng), rng).export(tmp_path / "again.stl")
    (tmp_path / "empty.stl").touch()
    rows += [{"file": name, "sex": people[0].entry.sex} for name in ("again.stl", "empty.stl", "lost.stl")]
    rows += [{"file": head_file, "sex": "M"}]
    found = evaluate(replace(cohort, path=write_rows(rows, tmp_path / "a.csv")), out=tmp_path / "study")
    assert found.collection.left_out == {
        "lost.stl": "The file was not found.",
        "again.stl": f"A duplicate. It has the shape of {people[0].entry.path}.",
    }
    assert found.figures["female"]["refused"]["count"] == 1
    assert found.predictions[-1].specimen.kind == "CT"
    assert found.figures["calipers"]["bicondylar_breadth"]["bias"] == pytest.approx(2, abs=0.01)
    assert len(pd.read_csv(tmp_path / "study/predictions.csv")) == len(rows)
    assert "limits of agreement" in (tmp_path / "study/study.html").read_text("utf-8")


def test_explore_maps_the_jaws_and_shows_where_the_means_differ(study, cohort, tmp_path):
    found = explore(cohort, tmp_path, points=POINTS)
    assert found.female_size == pytest.approx(0.93, abs=0.02)
    deepest = found.differences["ShapeDifference"].argmin()
    assert distances_to("chin", load_template().mesh.vertices)[deepest] < 10
    assert min(loss for _, loss in found.history) < found.history[0][1] - 1
    table = pd.read_csv(tmp_path / "map.csv", index_col="input")
    assert (
        json.loads((tmp_path / "exploration.json").read_bytes())["specimens"]["leftmost"]
        == table.tsne_x.idxmin()
    )
    assert (tmp_path / "exploration.html").read_text("utf-8").count("data:image/jpeg") == 4
    assert b"SCALARS Difference" in (tmp_path / "mean-male.vtk").read_bytes()


def test_a_network_needs_enough_jaws(study, cohort, tmp_path):
    rows = [{"file": one.entry.path, "sex": one.entry.sex} for one in study.collection.people[4:16]]
    with pytest.raises(InputError, match="at least 20 whole jaws, but there are 12"):
        train(replace(cohort, path=write_rows(rows, tmp_path / "a.csv")), recipe="hierarchical")


def test_two_raters_contours_of_one_person_are_noticed_without_being_told(data, tmp_path):
    table = pd.read_csv(data / "mandibles/cohort.csv")[:5]
    files = [
        data / "mandibles" / name.replace("oncologist", rater)
        for rater in ("oncologist", "radiographer")
        for name in table.file
    ]
    cohort = Cohort(write_rows([{"file": file, "sex": "M"} for file in files], tmp_path / "a.csv"))
    collection = gather(cohort.entries(), cohort.preparation(None), 0, silent)
    assert [person.entry.path for person in collection.people] == files[:5]


def test_the_shipped_model_knows_its_own_reference_sample(data, tmp_path):
    table = pd.read_csv(data / "mandibles/cohort.csv").drop_duplicates("sex")
    table["file"] = [data / "mandibles" / name for name in table.file]
    assert not evaluate(write_rows(table, tmp_path / "a.csv")).is_held_out
