// As a framework does when it loads an app's code to build it.
import OpenAI from "openai";
new OpenAI();
