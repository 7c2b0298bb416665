"""Every figure of docs/accuracy.md, as Markdown tables: python -m bench.accuracy DATA"""
