package kafka

import "time"

var processStart = time.Now()

func uptime() time.Duration { return time.Since(processStart) }

// untilTick is the wait for the next multiple of a period. Pipelines that wait so wake
// together, and waking the process is most of what an idle pipeline costs.
func untilTick(period time.Duration) time.Duration { return period - uptime()%period }
