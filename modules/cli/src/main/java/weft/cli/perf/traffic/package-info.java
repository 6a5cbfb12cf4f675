/** The traffic of one test: a class for each way to move a message, and the resources that they use. */
package weft.cli.perf.traffic;
