"""Settings with a night model, and the replies of a model server."""

from bench.harness import QUIET

KEY = "the-servers-own-key"


def with_model(path):
    return QUIET.replace("[models]\n", f'[models]\nadvisor = "{path}"\n')


def with_server(url, more=""):
    return f'[model_server]\nurl = "{url}"\nmodel = "small"\nkey = "{KEY}"\n{more}\n{QUIET}'


def saying(text):
    return 200, {"choices": [{"message": {"content": text}}]}
