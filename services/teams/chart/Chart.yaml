apiVersion: v2
name: teams
description: A namespace with a quota for each team
version: 1.0.0
