package demo

func init() {
	scenarios = append(scenarios, scenario{
		name:     "qlik",
		summary:  "Qlik change events become rows in another topic",
		pipeline: "qlik_to_kafka.yaml",
		prepare:  func(*sandbox) ([]sample, error) { return loadSamples("qlik_orders.tsv") },
	})
}
