# Example alerting rules for Prometheus. `promtool test rules alerts_test.yml` tests them.
groups:
  - name: polish-bank
    rules:
      - alert: PolishBankServerDown
        expr: up == 0 and on (job) last_over_time(polish_bank_database_up[1d])
        for: 1m
        labels: {severity: page}
        annotations: {summary: "The server {{ $labels.instance }} does not answer, or refuses Prometheus's API key."}

      - alert: PolishBankNoServer
        expr: absent(polish_bank_database_up)
        for: 2m
        labels: {severity: page}
        annotations: {summary: "No server gives any metrics, so the other alerts cannot fire."}

      - alert: PolishBankDatabaseDown
        expr: polish_bank_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations: {summary: "A server cannot reach its database, so nobody can play there."}

      - alert: PolishBankRequestsFail
        expr: >
          sum by (job) (rate(polish_bank_request_seconds_count{status=~"5.."}[5m]))
          / sum by (job) (rate(polish_bank_request_seconds_count[5m])) > 0.01
          unless max by (job) (max_over_time(polish_bank_paused[5m])) == 1
        for: 5m
        labels: {severity: page}
        annotations: {summary: "More than 1% of requests fail. The server log has the cause."}

      - alert: PolishBankClockLate
        expr: max by (job) (polish_bank_clock_delay_seconds) > 10 unless max by (job) (polish_bank_paused) == 1
        for: 1m
        labels: {severity: page}
        annotations: {summary: "Turns are not timing out, so tables stand still."}

      - alert: PolishBankStillPaused
        expr: max by (job) (polish_bank_paused) == 1
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "The room has been paused for an hour, so no round can start."}

      - alert: PolishBankBeaconLate
        expr: polish_bank_beacon_lag_seconds > 15
        for: 1m
        labels: {severity: page}
        annotations: {summary: "No relay gives the beacon's rounds, so game 3 stands still. The server log says why."}

      - alert: PolishBankRoundStuck
        expr: max by (job) (polish_bank_oldest_open_round_seconds) > 1800
        labels: {severity: ticket}
        annotations: {summary: "Stakes have been locked for half an hour. See /v1/rounds?status=open."}

      - alert: PolishBankProjectionBehind
        expr: max by (job, projection) (polish_bank_projection_lag_seconds) > 60
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "The projection {{ $labels.projection }} is behind, so searches slow down or fail."}

      - alert: PolishBankWebhookBehind
        expr: max by (job, webhook) (polish_bank_webhook_lag_seconds) > 300
        labels: {severity: page}
        annotations: {summary: "The webhook {{ $labels.webhook }} is behind, so cash-outs may not reach wallets."}

      - alert: PolishBankManyRefusals
        expr: >
          sum by (job) (rate(polish_bank_commands_total{outcome="refused"}[15m]))
          / sum by (job) (rate(polish_bank_commands_total[15m])) > 0.25
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "A quarter of all commands are refused, which suggests a faulty client."}

      - alert: PolishBankTurnsRestarting
        expr: sum by (job) (rate(polish_bank_commands_total{command="restart_turn"}[5m])) > 0
        for: 15m
        labels: {severity: ticket}
        annotations: {summary: "Outages keep restarting turns. A server may be overloaded, or Postgres slow."}

      - alert: PolishBankPlayersLimited
        expr: sum by (job) (rate(polish_bank_too_many_requests_total[5m])) > 5
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Players keep getting 429s. The server log names them."}

      - alert: PolishBankStreamsNearLimit
        expr: polish_bank_streams > 4500
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "A server with one worker takes 5,000 streams. Add workers, and raise this figure."}
