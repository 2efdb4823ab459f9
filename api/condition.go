package api

// The codes of a Problem that are not also those of an error.
const (
	// CodeSecretsNotApplied is an app that runs on secrets that have since been changed or removed.
	CodeSecretsNotApplied Code = "SECRETS_NOT_APPLIED"
	// CodeDataBehindCode is live code whose database a restore has taken back to before its migrations.
	CodeDataBehindCode Code = "DATA_BEHIND_CODE"
)

// Problem is something that is wrong with an app or a preview now.
type Problem struct {
	Warning
	DeployID string `json:"deploy_id,omitempty"`
}

var ReportRefusedConfig = define[ProvisionInput, None](Spec{
	Name: "report_refused_config", Summary: "Record that a deploy was not sent, because of a fault in its config.", Needs: Collaborator, Effect: Write, AppTokens: true,
})
