"""Two plug-ins for nbgrader: one runs a submission, and one writes the CSV of marks."""

import csv
import os
import re
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader import utils
from nbgrader.api import Gradebook, MissingEntry
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import Execute

BEGIN = "### BEGIN HIDDEN TESTS"
HIDDEN = re.compile(f"{BEGIN}.*?### END HIDDEN TESTS", re.DOTALL)

COLUMNS = [
    "assignment",
    "student_id",
    "last_name",
    "first_name",
    "email",
    "status",
    "automatic",
    "written",
    "to_mark",
    "late_penalty",
    "score",
    "max_score",
]


def is_test(cell: NotebookNode) -> bool:
    """Return whether the cell is graded by running it."""
    return cell.cell_type == "code" and utils.is_grade(cell) and not utils.is_solution(cell)


def personalise(cell: NotebookNode, assignment: str, student_id: str) -> None:
    """Write the submission's ID into a test cell, so that no variable has to be trusted."""
    if cell.metadata.nbgrader.grade_id == "data":
        line = f"student_id = {student_id!r}  # The ID that this work was handed in under."
        cell.source = HIDDEN.sub(lambda _: line, cell.source)
    else:
        marker = f"marker = Marker({assignment!r}, {student_id!r})"
        cell.source = cell.source.replace(BEGIN, f"{BEGIN}\nfrom marking import Marker\n{marker}")


def record_mark(cell: NotebookNode) -> None:
    """Give a test cell the result that nbgrader reads as its mark.

    Left alone, nbgrader gives full marks to a cell with no output, which includes one that
    never ran, and none to a right answer that prints a warning.
    """
    shares = [out.metadata.share for out in cell.outputs if "share" in out.get("metadata", {})]
    failed = any(out.output_type == "error" for out in cell.outputs)
    share = shares[-1] if shares and not failed else 0
    mark = round(float(share * cell.metadata.nbgrader.points), 2)
    result = new_output("execute_result", {"text/plain": str(mark)}, execution_count=None)
    # nbgrader stops at the first result, error or warning that it meets.
    cell.outputs.insert(0, result)


class RunAndMark(Execute):
    """Run a submission on its owner's data, away from any files that came with it."""

    def preprocess(
        self, nb: NotebookNode, resources: Any = None, km: Any = None
    ) -> tuple[NotebookNode, Any]:
        about = resources["nbgrader"]
        self.forget_marks(about)
        tests = [cell for cell in nb.cells if is_test(cell)]
        for cell in tests:
            personalise(cell, about["assignment"], about["student"])

        # The kernel imports from its own folder first, where a submitted lessons.py would be.
        search = filter(None, [str(Path(__file__).resolve().parent), os.environ.get("PYTHONPATH")])
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty,
            patch.dict(os.environ, PYTHONPATH=os.pathsep.join(search)),
        ):
            super().preprocess(nb, {**resources, "metadata": {"path": empty}}, km)

        for cell in tests:
            record_mark(cell)
        return nb, resources

    @staticmethod
    def forget_marks(about: dict[str, str]) -> None:
        """Clear an earlier run's automatic marks, which a deleted test cell would keep."""
        with Gradebook(about["db_url"]) as gradebook:
            notebook = gradebook.find_submission_notebook(
                about["notebook"], about["assignment"], about["student"]
            )
            for grade in notebook.grades:
                grade.auto_score = None
                grade.needs_manual_grade = True
            gradebook.db.commit()


def as_text(text: str | None) -> str:
    """Return text that a spreadsheet will not run as a formula."""
    text = text or ""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def timed_out(path: Path) -> bool:
    """Return whether any cell of a graded notebook had to be interrupted."""
    cells = nbformat.read(path, as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return any(output.get("ename") == "CellTimeoutError" for output in outputs)


class MarksExport(ExportPlugin):
    """Write a row for each student and assignment, with no score where the run crashed."""

    def export(self, gradebook: Gradebook) -> None:
        course = self.parent.coursedir
        students = {student.id: student for student in gradebook.students}
        # A folder that holds no notebook never reaches the gradebook.
        folders = Path(course.root, course.submitted_directory).glob("*/")
        ids = sorted({*students, *(folder.name for folder in folders)})

        rows = []
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            for student_id in ids:
                if self.student and student_id not in map(str, self.student):
                    continue
                row = {"assignment": assignment.name, "student_id": as_text(student_id)}
                for field in ("last_name", "first_name", "email"):
                    row[field] = as_text(getattr(students.get(student_id), field, None))
                row |= self.marks(gradebook, assignment.name, student_id)
                rows.append(row | {"max_score": assignment.max_score})
                if row["status"] in ("crashed", "timed out", "not run"):
                    self.log.warning("%s: %s, %r", row["status"], assignment.name, student_id)

        # The byte-order mark tells Excel that names are in UTF-8.
        destination = self.to or "marks.csv"
        with open(destination, "w", newline="", encoding="utf-8-sig") as file:
            writer = csv.DictWriter(file, COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
            writer.writeheader()
            writer.writerows(rows)
        self.log.info("Wrote %d rows to %s", len(rows), destination)

    def marks(self, gradebook: Gradebook, assignment: str, student_id: str) -> dict[str, Any]:
        """Return the status of one submission, and its marks if it has any."""
        course = self.parent.coursedir
        submitted = Path(course.format_path(course.submitted_directory, student_id, assignment))
        graded = Path(course.format_path(course.autograded_directory, student_id, assignment))
        try:
            submission = gradebook.find_submission(assignment, student_id)
        except MissingEntry:
            return {"status": "not run" if submitted.exists() else "no submission"}

        # nbgrader removes the graded folder when a run fails, but keeps the gradebook's entry.
        notebooks = [graded / f"{notebook.name}.ipynb" for notebook in submission.notebooks]
        if not all(path.exists() for path in notebooks):
            return {"status": "crashed"}
        grades = [grade for notebook in submission.notebooks for grade in notebook.grades]
        return {
            "status": "timed out" if any(map(timed_out, notebooks)) else "ran",
            "automatic": round(submission.code_score, 2),
            "written": round(submission.written_score, 2),
            "to_mark": sum(bool(grade.needs_manual_grade) for grade in grades),
            "late_penalty": submission.late_submission_penalty,
            "score": round(max(0.0, submission.score - submission.late_submission_penalty), 2),
        }
