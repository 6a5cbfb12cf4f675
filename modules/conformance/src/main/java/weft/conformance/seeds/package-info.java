/** The workloads that seeds run on the simulator. */
package weft.conformance.seeds;
