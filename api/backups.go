package api

import "time"

// BackupDestination is where scheduled backups go, without its credentials.
type BackupDestination struct {
	To string `json:"to" audit:"true" jsonschema:"A folder on the server, or s3://BUCKET/FOLDER."`
	// Endpoint and Region are a bucket's.
	Endpoint string `json:"endpoint,omitempty" audit:"true" jsonschema:"The address of a provider other than Amazon."`
	Region   string `json:"region,omitempty"`
	// Recipient is not audited: a private key may be pasted in its place.
	Recipient string `json:"recipient,omitempty" jsonschema:"An age public key to encrypt to, in place of a passphrase."`
}

// SetBackupDestinationInput adds the credentials, which no operation returns.
type SetBackupDestinationInput struct {
	BackupDestination
	AccessKeyID     string `json:"access_key_id,omitempty" jsonschema:"Left out with the secret, the stored pair is kept if the endpoint is the same."`
	SecretAccessKey string `json:"secret_access_key,omitempty"`
	Passphrase      string `json:"passphrase,omitempty" jsonschema:"Left out, the stored one is kept."`
}

// Backups is the state of a server's scheduled backups. To is empty until there is a destination.
type Backups struct {
	BackupDestination
	Required      bool      `json:"required" jsonschema:"False for a quickstart, which may go without."`
	SetByFlag     bool      `json:"set_by_flag" jsonschema:"The destination is the server's --backup-to, and cannot be changed here."`
	KeySetByFlag  bool      `json:"key_set_by_flag" jsonschema:"The server was started with a passphrase or public key, which is the one used."`
	HasPassphrase bool      `json:"has_passphrase"`
	EverySeconds  int64     `json:"every_seconds"`
	Keep          int       `json:"keep"`
	Running       bool      `json:"running"`
	LastSuccess   time.Time `json:"last_success,omitzero"`
	Problem       string    `json:"problem,omitempty" jsonschema:"Why the latest backup failed, or what it lacks."`
}

var (
	GetBackups = define[None, Backups](Spec{
		Name: "get_backups", Summary: "Tell where backups go, and how the latest went.", Needs: ServerAdmin, Effect: Read, ConsoleOnly: true,
	})
	SetBackupDestination = define[SetBackupDestinationInput, None](Spec{
		Name: "set_backup_destination", Summary: "Test a destination, and from then on back up to it.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
	TestBackupDestination = define[None, None](Spec{
		Name: "test_backup_destination", Summary: "Write, list and remove a small file at the destination.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
	StartBackup = define[None, None](Spec{
		Name: "start_backup", Summary: "Start a backup to the destination now.", Needs: ServerAdmin, Effect: Write, ConsoleOnly: true,
	})
)
