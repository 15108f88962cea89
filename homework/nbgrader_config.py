"""nbgrader's settings. It reads them when it is run in this folder."""

c = get_config()  # type: ignore[name-defined]  # noqa: F821

c.CourseDirectory.course_id = "counts"

# Seconds allowed for one cell, and then for an interrupted cell to stop.
c.Execute.timeout = 60
c.Execute.iopub_timeout = 15

# A rubric sits in its question's locked cell, so that it comes back above the answer to mark.
c.ClearMarkScheme.enforce_metadata = False

# nbgrader's own steps, with grading.py's in place of Execute.
c.Autograde.autograde_preprocessors = [
    "grading.RunAndMark",
    "nbconvert.preprocessors.ClearMetadataPreprocessor",
    "nbgrader.preprocessors.LimitOutput",
    "nbgrader.preprocessors.SaveAutoGrades",
    "nbgrader.preprocessors.AssignLatePenalties",
    "nbgrader.preprocessors.CheckCellMetadata",
]

c.ExportApp.plugin_class = "grading.MarksExport"
