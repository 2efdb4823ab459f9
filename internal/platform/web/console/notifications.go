package console

import (
	"strconv"

	"github.com/ghosty/ghosty/api"
)

func showNotifications(v *visit) error {
	list, err := ask(v, api.ReadNotifications, api.None{})
	if err != nil {
		return err
	}
	v.unseen = 0
	return v.render(notificationsPage(v, list.Notifications))
}

func showWebhook(v *visit) error {
	webhook, err := ask(v, api.GetWebhook, api.None{})
	if err != nil {
		return err
	}
	return v.render(webhookPage(v, webhook))
}

func saveWebhook(v *visit) error {
	return act(v, api.SetWebhook, api.SetWebhookInput{URL: v.field("url")}, "The test message was delivered, and the webhook is saved.")
}

func removeWebhook(v *visit) error {
	return act(v, api.RemoveWebhook, api.None{}, "The webhook is removed.")
}

func showMail(v *visit) error {
	mail, err := ask(v, api.GetMail, api.None{})
	if err != nil {
		return err
	}
	return v.render(mailPage(v, mail))
}

func saveMail(v *visit) error {
	port, _ := strconv.Atoi(v.field("port")) // The operation refuses zero.
	server := api.MailServer{Host: v.field("host"), Port: port, Encryption: v.field("encryption"), Username: v.field("username"), From: v.field("from")}
	return act(v, api.SetMail, api.SetMailInput{MailServer: server, Password: v.field("password")}, "Email is on. A test message is on its way to "+v.account.Email+".")
}

func removeMail(v *visit) error { return act(v, api.RemoveMail, api.None{}, "Email is off.") }
