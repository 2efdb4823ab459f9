package api

// DiskUse is how much of the server's disk the live app's database and files take, and may take.
type DiskUse struct {
	Bytes        int64  `json:"bytes"`
	AllowedBytes int64  `json:"allowed_bytes"`
	Files        int64  `json:"files"`
	AllowedFiles int64  `json:"allowed_files"`
	Percent      int64  `json:"percent" jsonschema:"Of the bytes or of the files, whichever is more."`
	Summary      string `json:"summary"`
}

var GetDiskUse = define[AppRef, DiskUse](Spec{
	Name: "get_disk_use", Summary: "Tell how much of its disk allowance an app uses.", Needs: Collaborator, Effect: Read, AppTokens: true,
})

type SetDiskAllowanceInput struct {
	AppRef
	Megabytes int64 `json:"megabytes" audit:"true" jsonschema:"The new allowance, in MiB."`
}

var SetDiskAllowance = define[SetDiskAllowanceInput, DiskUse](Spec{
	Name: "set_disk_allowance", Summary: "Change how much of the server's disk an app's data may take.", Needs: Admin, Effect: Write, ConsoleOnly: true,
})
