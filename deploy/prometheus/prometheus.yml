global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# One job for each deployment, with every replica as a target. Scraping through a load balancer would mix their counters.
scrape_configs:
  - job_name: wirecoder
    static_configs:
      - targets: ["replica-1:8480", "replica-2:8480"]
