/** What the suites share: the choice of devices and providers, test data, and the report. */
package weft.conformance.internal;
