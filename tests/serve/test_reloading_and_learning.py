"""Following the model's file, and learning."""

import pytest

import nbcli
from nbcli.files import locked
from serving import HAM, SPAM, reply_to, request, save_model, serving
from support import SAMPLES, mail, record, run

NEW = mail("cheap watches " * 20)


def tell(server, message, *fields):
    return server.send(request("TELL", message, *fields)).decode().splitlines()


def test_it_follows_the_file_but_not_into_damage(model):
    with serving(model) as server:
        assert server.is_spam(SPAM)
        save_model(model, labels=("ham", "spam"))
        assert server.is_spam(HAM)
        for damage in (b"PK", b""):
            model.write_bytes(damage)
            assert server.is_spam(HAM) and server.is_spam(HAM)
        save_model(model, labels=("red", "blue"))
        assert server.is_spam(HAM)
        model.unlink()
        assert server.is_spam(HAM)
        save_model(model)
        assert server.is_spam(SPAM)
        warnings = server.log().splitlines()[1:]
    assert len(warnings) == 2 and all("the old model stays in use" in line for line in warnings)


def test_it_learns_only_if_allowed(server):
    (refusal,) = tell(server, NEW, "Message-class: spam", "Set: local")
    assert refusal.startswith("SPAMD/1.0 69 ") and "--allow-learning" in refusal


def test_spamc_teaches_moves_and_forgets(model):
    with serving(model, "--allow-learning") as server:
        for kind, said, spams, hams in [
            ("spam", b"successfully", 41, 40),
            ("spam", b"already", 41, 40),
            ("ham", b"successfully", 40, 41),
            ("forget", b"successfully", 40, 40),
            ("forget", b"already", 40, 40),
        ]:
            # As it was delivered, with the server's own fields.
            marked = server.spamc(message=NEW).stdout
            assert said in server.spamc("-L", kind, message=marked).stdout
            assert nbcli.load(model).documents == {"ham": hams, "spam": spams}
            assert server.is_spam(NEW) == (spams == 41)


def test_tell_claims_only_what_it_did(tmp_path):
    model = save_model(tmp_path / "m.npz", labels=("Bad mail", "-good"))
    with serving(model, "--allow-learning", "--positive", "bad mail") as server:
        for fields in ["Set: local"], ["Message-class: spam", "Set: local", "Remove: local"]:
            assert tell(server, NEW, *fields)[0].startswith("SPAMD/1.0 76 ")
        assert tell(server, NEW, "Message-class: spam", "Set: remote")[1:] == [""]
        revoked = tell(server, NEW, "Message-class: ham", "Set: local", "Remove: remote")
        assert revoked[1:] == ["DidSet: local", ""]
        assert nbcli.load(model).documents == {"Bad mail": 40, "-good": 41}
        model.unlink()
        assert tell(server, NEW, "Remove: local")[0].startswith("SPAMD/1.0 75 ")
        assert server.is_spam(SPAM) and "No such file" in server.log()


def test_scoring_goes_on_while_lessons_wait(model):
    with serving(model, "--allow-learning") as server:
        with locked(str(model)):
            teachers = [server.connect() for _ in range(6)]
            for teacher in teachers:
                teacher.sendall(request("TELL", NEW, "Message-class: spam", "Set: local"))
            assert server.is_spam(SPAM) and not server.is_spam(NEW)
        assert sum(b"DidSet" in reply_to(teacher) for teacher in teachers) == 1


def test_it_learns_as_learn_does_with_recalibration(tmp_path, model_path):
    served, learned = tmp_path / "served.npz", tmp_path / "learned.npz"
    for path in served, learned:
        path.write_bytes(model_path.read_bytes())
    run("learn", "-m", learned, "--recalibrate", "spam=-", stdin=NEW)
    with serving(served, "--allow-learning") as server:
        tell(server, NEW, "Message-class: spam", "Set: local")
    assert served.read_bytes() == learned.read_bytes()


def test_a_model_of_one_class_is_unsure_and_can_be_taught_the_other(tmp_path):
    model = tmp_path / "m.npz"
    run("learn", "-m", model, "--create", "spam=-", stdin=SPAM)
    with serving(model, "--allow-learning") as server:
        assert server.send(request("SYMBOLS", SPAM)).endswith(b"0.0 / 5.0\r\n\r\nNBCLI_UNSURE")
        assert b"unsure" in server.send(request("REPORT", SPAM))
        tell(server, HAM, "Message-class: ham", "Set: local")
        assert "learned, but not recalibrated" in server.log()
    assert record("inspect", "-m", model)["documents"] == {"ham": 1, "spam": 1}


@pytest.mark.parametrize("kind", ["missing", "table", "colours", "nbsvm"])
def test_a_model_that_cannot_serve_is_refused_at_the_start(kind, tmp_path, path):
    model = tmp_path / "m.npz"
    if kind == "table":
        run("train", SAMPLES / "deliveries.csv", "--variant", "mixed", "-m", model)
    elif kind == "colours":
        save_model(model, labels=("red", "blue"))
    elif kind == "nbsvm":
        nbcli.train(["prize", "lunch"], ["spam", "ham"], variant="nbsvm").save(model)
    done = run("serve", "-m", model, "--socket", path, "--allow-learning", expect=1, timeout=60)
    why = {"missing": "No such", "table": "not mail", "colours": "--positive", "nbsvm": "corrected"}
    assert why[kind] in done.stderr.decode() and not path.exists()


def test_learning_waits_for_the_lock_only_as_long_as_it_was_told(model):
    with serving(model, "--allow-learning", "--lock-timeout", "0.1") as server:
        with locked(str(model), 1):
            assert tell(server, NEW, "Message-class: spam", "Set: local")[0][:13] == "SPAMD/1.0 75 "
        assert "DidSet: local" in tell(server, NEW, "Message-class: spam", "Set: local")
    assert b"serve" in run("undo", "-m", model).stdout
