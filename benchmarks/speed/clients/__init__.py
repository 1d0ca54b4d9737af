"""The measured programs. Each client has `run(url, cases, count, folder)`, which plays `count` debates.

The peers run in other environments, so the modules that they share import nothing of beacof.
"""
