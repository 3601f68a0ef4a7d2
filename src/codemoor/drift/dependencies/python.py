from codemoor.drift.survey import Report, Survey


def check(survey: Survey, report: Report) -> None: ...
