package rules

import (
	"cmp"
	"strings"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/internal/buildplan"
)

var _ = register(specific, failedPythonImport)

// failedPythonImport is Python that imports a package that is not installed, or a module of its own that is not there.
func failedPythonImport(f *Facts) *finding {
	line, groups := f.report.find(`No module named '?([\w.]{1,100})`)
	// An earlier exception in a chain may be an optional import that was caught.
	if line == "" || f.report.has(`^During handling of`) && line != f.report.message() {
		return nil
	}
	module, evidence := groups[0], f.quote(line)
	top, _, nested := strings.Cut(module, ".")
	twin, exact := f.Code.lookAlike(strings.ReplaceAll(module, ".", "/"), "")
	switch {
	case strings.HasSuffix(twin, ".py") && !exact:
		return found(f.codeFault(), "%s imports %s, and names on the server are case-sensitive.", f.subject(), module).
			fix("The file is %s. Spell it with exactly those capitals in %s.", twin, place(evidence, "the import")).cite(evidence)
	case strings.HasSuffix(twin, ".py"):
		return found(f.codeFault(), "%s imports %s, which is not where Python looks for it.", f.subject(), module).
			fix("The file is %s. In %s, import it by its path from the top of the app's folder.", twin, place(evidence, "the import")).cite(evidence)
	case nested:
		return found(f.codeFault(), "%s imports %s, but %s has no such part.", f.subject(), module, top).
			fix("Correct the import in %s. If the file is the app's own, check that .gitignore does not keep it from shipping.", place(evidence, "the code")).cite(evidence)
	}
	name := cmp.Or(distribution(top), top)
	return found(api.VerdictMissingDependency, "%s needs the Python module %s, which is not installed.", f.subject(), top).
		fix("Add %s to %s. Check first that this is the package's name on PyPI, which may differ from the module's.", name, f.requirementsFile()).cite(evidence)
}

func (f *Facts) requirementsFile() string {
	return cmp.Or(f.Code.first(buildplan.Python.Manifests()...), "a new file named requirements.txt")
}

// distribution returns the package that holds a well-known module of another name, or "".
func distribution(module string) string {
	return map[string]string{
		"yaml": "PyYAML", "PIL": "Pillow", "cv2": "opencv-python-headless", "dotenv": "python-dotenv", "bs4": "beautifulsoup4",
		"sklearn": "scikit-learn", "psycopg2": "psycopg2-binary", "jwt": "PyJWT", "dateutil": "python-dateutil", "docx": "python-docx",
		"rest_framework": "djangorestframework", "corsheaders": "django-cors-headers", "multipart": "python-multipart",
		"pkg_resources": "setuptools", "MySQLdb": "mysqlclient", "fitz": "PyMuPDF", "jose": "python-jose",
	}[module]
}
