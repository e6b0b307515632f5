# An example of /etc/rollcall/agent.yaml. See docs/agent.md.
server: https://config.example.com
token-file: token
labels:
  zone: east

scopes:
  - scope: edge/prod
    dir: /etc/edge
    check: nginx -t -e /dev/null -c "$PWD/nginx.conf"
    reload: systemctl try-reload-or-restart nginx
