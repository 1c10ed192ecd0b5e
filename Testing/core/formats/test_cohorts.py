import pytest
from openpyxl import Workbook

from inference_core import Cohort, InputError
from inference_core.formats import tables

CLEAN = "file,sex,age,group,CDL\nmeshes/17.stl,M,57,Split,118.5\nmeshes/Žena 2.ply,F,61.5,Zadar,\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "meshes").mkdir()
    for name in ("17.stl", "Žena 2.ply"):
        (tmp_path / "meshes" / name).touch()
    return tmp_path


def read(folder, text, **options):
    (folder / "cohort.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return facts(Cohort(folder / "cohort.csv", **options))


def facts(cohort):
    return [(entry.path, entry.sex, entry.age, entry.group, entry.calipers) for entry in cohort.entries()]


def test_a_table_gives_files_sexes_ages_and_calipers(folder):
    assert read(folder, CLEAN) == [
        (folder / "meshes/17.stl", "male", 57, "Split", {"bicondylar_breadth": 118.5}),
        (folder / "meshes/Žena 2.ply", "female", 61.5, "Zadar", {}),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".5", ",5"),
        CLEAN.replace(",", "\t"),
        'Sex\n"Mandibles, 2026",,\n\n' + CLEAN.replace("\n", "\n,,,,\n"),
        CLEAN.replace(
            "file,sex,age,group,CDL", " File Name ,SEX,Age (years),Population,Bicondylar breadth [mm]"
        ),
        CLEAN.replace(",M,", ", male ,").replace(",F,", ",Female,").replace("Zadar,", "Zadar,N/A"),
        CLEAN.replace("meshes/", "meshes\\"),
        CLEAN.replace("meshes/", "C:\\Users\\lab\\Meshes\\"),
        CLEAN.replace("meshes/", "").replace(".stl", "").replace("Žena 2.ply", "z\u030cena 2"),
        CLEAN.replace(",57,", ",50-64,"),
        CLEAN.replace(",57,", ",5.7E+01,").replace("118.5", "1.185e2"),
    ],
)
def test_a_table_as_people_save_it_gives_the_same(folder, text):
    assert read(folder, text) == read(folder, CLEAN)


def test_a_workbook_with_its_own_headings_and_codes_gives_the_same(folder):
    book = Workbook()
    book.active.append(["Read me"])
    rows = [[], [None, "No.", "Spol", "Age", "Group", "CDL"], [None, 17, 1, 57, "Split", 118.5]]
    for sheet in (book.create_sheet("Info"), book.create_sheet("Old")):
        for row in [*rows, [None, "Žena 2", 2, 61.5, "Zadar"]]:
            sheet.append(row)
    book.save(file := folder / "Info.xlsx")
    options = {"columns": {"file": "No.", "sex": "Spol"}, "female": 2}
    assert facts(Cohort(file, sheet="Info", **options)) == read(folder, CLEAN)
    with pytest.raises(InputError, match=r"Info, Old\. Choose with --sheet"):
        facts(Cohort(file, **options))
    file.write_bytes(file.read_bytes()[:900])
    with pytest.raises(InputError, match="damaged"):
        facts(Cohort(file, **options))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace(",M,", ",1,").replace(",F,", ",0,"), "Row 2 .*'1'.*--female"),
        (CLEAN.replace("sex", "spol"), "--column sex=HEADING"),
        ("No.,sex\n18,M\n", "No., sex.*--column file=HEADING"),
        (CLEAN.replace("group", "Sex"), "more than once"),
        (CLEAN.replace("118.5", "118,5"), "Row 2 .*more cells"),
        (CLEAN.replace("118.5", "11.85"), "Row 2 .*bicondylar breadth"),
        (CLEAN.replace(",57,", ",1957,"), "Row 2 .*age"),
        (CLEAN.replace("Split", '"Split'), "quotes"),
        (CLEAN.encode("cp1250"), "UTF-8"),
        ("file,sex\n", "no rows"),
        ("", "no header"),
    ],
)
def test_what_is_ambiguous_is_named(folder, text, cause):
    with pytest.raises(InputError, match=cause):
        read(folder, text)


def test_ids_that_name_the_files_beside_the_table_mean_them(folder):
    bare = CLEAN.replace("meshes/", "").replace(".stl", "").replace(".ply", "")
    assert read(folder, bare.replace("file", "ID")) == read(folder, CLEAN)
    with pytest.raises(InputError, match="'Nr' seems to name the files"):
        read(folder, bare.replace("file", "Nr"))
    assert [row[0] for row in read(folder, bare.replace("file", "ID"), columns={"file": ""})] == [None, None]


def test_one_person_or_group_typed_in_two_ways_is_one(folder):
    (folder / "a.csv").write_text("file,sex,person,group\na,M,P1,Split\nb,m.,p1 ,SPLIT.\n")
    assert {(one.person, one.group, one.sex) for one in Cohort(folder / "a.csv").entries()} == {
        ("P1", "Split", "male")
    }


def test_a_row_of_totals_or_notes_is_no_error(folder):
    assert read(folder, f"{CLEAN}Total,,162.5,,227\n{'A long note. ' * 40}\n")[2][1:3] == (None, None)


def test_our_own_estimates_are_not_taken_for_the_recorded_sex(folder):
    with pytest.raises(InputError, match="holds estimates"):
        read(folder, "input,sex,p_female,CDL\na,female,0.95,110\n")
    assert read(folder, "input,sex,p_female,CDL,recorded_sex\na,female,0.95,110,M\n")[0][1] == "male"


def test_a_third_code_is_not_taken_as_male(folder):
    with pytest.raises(InputError, match="1, 2, 9"):
        read(folder, "file,sex\na,1\nb,2\nc,9\n", female=2)


def test_an_estimated_or_blank_sex_is_not_recorded(folder):
    assert [row[1] for row in read(folder, "file,sex\na,F?\nb,\nc,U\nd,w\n")] == [None, None, None, "female"]


def test_another_folders_file_of_the_same_name_is_not_taken(folder):
    assert not read(folder, "file,sex\nzadar/17.stl,F\n")[0][0].exists()
    (folder / "17.ply").touch()
    with pytest.raises(InputError, match="could be any of"):
        read(folder, "file,sex\n17,F\n")


def test_too_many_rows_are_refused(folder, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="the limit is 1"):
        read(folder, CLEAN)


def test_a_folder_gives_sex_and_age_by_name(tmp_path):
    named = {
        "M_57_004.stl": ("male", 57),
        "f_61_005.nii.gz": ("female", 61),
        "F_012.ply": ("female", None),
        "M_004_left.obj": ("male", None),
        "Mandible_57_1.stl": (None, None),
    }
    for name in named:
        (tmp_path / name).touch()
    assert {entry.name: (entry.sex, entry.age) for entry in Cohort(tmp_path).entries()} == named
