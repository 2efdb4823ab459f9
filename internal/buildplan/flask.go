package buildplan

// gunicorn serves a WSGI app on PORT. One process keeps what the app holds in memory whole, and threads keep it responsive.
const gunicorn = "python -m gunicorn --bind 0.0.0.0:$PORT --threads 8 --timeout 0 "

func (py *pythonApp) flask() bool {
	object, found := py.findObject("Flask")
	if !found {
		return false
	}
	target := object.String()
	if object.factory {
		target += "()"
	}
	py.requirements.require("flask")
	py.use("Flask", object.file, gunicorn+shellWord(target), "python -m flask --app "+shellWord(target)+" run --debug --port "+variable("PORT"))
	return true
}
