/** Binds Weft's counters to Micrometer, and through it to Prometheus and other metrics systems. */
package weft.micrometer;
