package orms

import (
	"fmt"
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

const djangoSettings = `import os, urllib.parse
SECRET_KEY = 'only for migrating'
INSTALLED_APPS = ['django.contrib.contenttypes', 'django.contrib.auth', 'crm']
url = urllib.parse.urlsplit(os.environ['DATABASE_URL'])
DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': url.path} if url.scheme == 'file' else {
    'ENGINE': 'django.db.backends.postgresql', 'NAME': url.path[1:], 'USER': url.username, 'PASSWORD': url.password, 'HOST': url.hostname, 'PORT': url.port}}`

func djangoMigration(name, after, operations string) harness.Files {
	return harness.Files{"crm/migrations/" + name + ".py": fmt.Sprintf(`from django.db import migrations, models
class Migration(migrations.Migration):
    dependencies = [('crm', name) for name in %q.split()]
    operations = [%s]`, after, operations)}
}

// This is the system's Django. On SQLite it makes a new table for nearly every change, and drops the old one.
func TestDjangoRenamesAndAltersFreelyAndDropsNothingUnasked(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			files := djangoMigration("0001_initial", "", `migrations.CreateModel('Lead',
				[('id', models.AutoField(primary_key=True)), ('mobile', models.CharField(max_length=40, null=True))], {'db_table': 'leads'})`)
			files["app.config.json"] = fmt.Sprintf(`{"name": "leads", "database": %q,
				"migrate": "/usr/bin/python3 -m django migrate --noinput --settings settings"}`, engine)
			files["settings.py"], files["crm/__init__.py"], files["crm/migrations/__init__.py"] = djangoSettings, "", ""
			app := deployLeads(t, files)

			app.write(djangoMigration("0002_phone", "0001_initial",
				`migrations.RenameField('lead', 'mobile', 'phone'), migrations.AlterField('lead', 'phone', models.TextField(null=True))`))
			app.OK(app.dir, "deploy")
			app.keepsEvery("phone")

			app.write(djangoMigration("0003_no_phone", "0002_phone", `migrations.RemoveField('lead', 'phone')`))
			app.dropsOnlyWhenTold("phone")
			app.staysRestored("phone", "crm/migrations/0003_no_phone.py")
		})
	}
}
