/** How the supervisor controls a worker: the lines that the two exchange, and signals and resource limits. */
package weft.soak.control;
