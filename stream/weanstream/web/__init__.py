"""The page, its JSON API, the per-event metrics and the report. All read a `StateView`.

`answers` holds the shapes, `views` fills them from stored state, and `app` and `report` deliver
them to the same scripts in `static/`.
"""
