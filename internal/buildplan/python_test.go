package buildplan_test

import "testing"

const managePy = `os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')`

func TestPythonApps(t *testing.T) {
	const gunicorn = "python -m gunicorn --bind 0.0.0.0:$PORT --threads 8 --timeout 0 "
	check(t, map[string]scenario{
		"Flask":                 {files{"requirements.txt": "Flask", "app.py": "site = flask.Flask(__name__)\r\n"}, outcome{"Python (Flask)", "", gunicorn + "app:site", ""}},
		"a Flask factory":       {files{"requirements.txt": "flask", "shop/__init__.py": "def create_app():\n    app = Flask(__name__)"}, outcome{"Python (Flask)", "", gunicorn + `"shop:create_app()"`, ""}},
		"beside a stub main.py": {files{"requirements.txt": "flask", "main.py": "print()", "web.py": "app = Flask(__name__)"}, outcome{"Python (Flask)", "", gunicorn + "web:app", ""}},
		"flask run":             {files{"requirements.txt": "flask", "app.py": "app = Flask(__name__)", "Procfile": "web: flask run"}, outcome{"Python (Flask)", "", gunicorn + "app:app", ""}},
		"FastAPI": {
			files{"pyproject.toml": "[project]\ndependencies = ['fastapi[standard]']", "app/main.py": "api: FastAPI = FastAPI()"},
			outcome{"Python (FastAPI)", "", `python -m uvicorn app.main:api --port $PORT --host 0.0.0.0 --forwarded-allow-ips="*"`, ""},
		},
		"Django": {
			files{"requirements.txt": "django\nwhitenoise", "manage.py": managePy},
			outcome{"Python (Django)", "python manage.py collectstatic --noinput", gunicorn + "--pythonpath .ghosty/django ghosty_wsgi", ""},
		},
		"Streamlit": {
			files{"requirements.txt": "streamlit", "sales report.py": "import streamlit as st"},
			outcome{"Python (Streamlit)", "", "python -m streamlit run \"sales report.py\" --server.port $PORT --server.headless true --browser.gatherUsageStats false --server.address 0.0.0.0 --server.fileWatcherType none", ""},
		},
		"a lone server beside its page": {files{"server.py": "httpd.serve_forever()", "index.html": ""}, outcome{"Python", "", "python server.py", ""}},
		"a Procfile":                    {files{"requirements.txt": "flask", "Procfile": "web: gunicorn site:app"}, outcome{"Python", "", "gunicorn site:app", ""}},
	})
}

func TestRequirementsReachPipWhicheverToolListedThem(t *testing.T) {
	const flask = "app = Flask(__name__)"
	for want, folder := range map[string]files{
		"gunicorn\n":                  {"requirements.txt": "-r base.txt", "base.txt": "FLASK==3.0 # web"},
		"flask>=3\ngunicorn\n":        {"pyproject.toml": "[project]\ndependencies = ['flask>=3']"},
		"flask==3\ngunicorn\n":        {"Pipfile": "[packages]\nflask = '==3'\ngunicorn = '*'"},
		"requests\nflask\ngunicorn\n": {"Pipfile": "[packages]\nrequests = '*'", "pyproject.toml": "[tool.black]\nline-length = 100"},
		"./lib\nflask\ngunicorn\n": {
			"pyproject.toml": "[project]\ndependencies = ['our-lib']",
			"uv.lock":        "[[package]]\nname = 'our_lib'\nsource = { editable = 'lib' }",
		},
		"a>=0.2.1,<0.3\nb[x,y]>=1.2,<1.3\nflask>=3.0,<4\ngunicorn\n": {
			"pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.9'\nflask = '^3.0'\na = '^0.2.1'\nb = {version = '~1.2', extras = ['x', 'y']}",
		},
	} {
		folder["app.py"] = flask
		if got := input(folder.plan(t), ".ghosty/requirements.txt"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALockfileHoldsPipToItsVersions(t *testing.T) {
	plan := files{
		"pyproject.toml": "[project]\ndependencies = ['a']", "main.py": "",
		"uv.lock": "[[package]]\nname = 'a'\nversion = '1.2'\nsource = { registry = 'x' }\n[[package]]\nname = 'me'\nversion = '1'\nsource = { virtual = '.' }",
	}.plan(t)
	if got := input(plan, ".ghosty/constraints.txt"); got != "a==1.2\n" {
		t.Errorf("got %q", got)
	}
}

func TestPipenvsLockfileDoesToo(t *testing.T) {
	plan := files{"Pipfile": "[packages]\na = '*'", "Pipfile.lock": `{"default": {"a": {"version": "==1.2"}, "b": {"git": "x"}}}`, "main.py": ""}.plan(t)
	if got := input(plan, ".ghosty/constraints.txt"); got != "a==1.2\n" {
		t.Errorf("got %q", got)
	}
}

func TestACommentInRequirementsIsNoPath(t *testing.T) {
	if plan := (files{"requirements.txt": "requests\t# see ./docs", "main.py": ""}).plan(t); len(plan.Build) > 0 {
		t.Errorf("every build runs %q", plan.Build)
	}
}

func TestDjangoMigratesItsOwnSQLiteFileIfThatPersists(t *testing.T) {
	app := files{"requirements.txt": "django", "manage.py": managePy, "app.config.json": `"persist": ["db.sqlite3"]`}
	if got := app.plan(t).Migrate; got != "python manage.py migrate --noinput" {
		t.Errorf("the migration command is %q", got)
	}
}
