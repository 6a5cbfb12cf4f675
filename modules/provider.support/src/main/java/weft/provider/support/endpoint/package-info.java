/**
 * Connected endpoints: the state machine, its deadlines and choice of device, and the calls that programs make on it.
 */
package weft.provider.support.endpoint;
