package console

import "github.com/ghosty/ghosty/api"

func showApprovals(v *visit) error {
	list, err := ask(v, api.ListPublicRequests, api.None{})
	if err != nil {
		return err
	}
	return v.render(approvalsPage(v, list.Requests))
}

func approvePublic(v *visit) error {
	in := api.ApprovePublicInput{AppRef: api.AppRef{AppID: v.field("app")}, WholeApp: v.field("whole_app") != "", Paths: v.r.PostForm["path"]}
	return act(v, api.ApprovePublic, in, "Approved. It is open to the public now.")
}
