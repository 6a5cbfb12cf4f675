/**
 * Calls with deadlines and bulk data. Start from {@link weft.rpc.RpcServer} and {@link weft.rpc.RpcClient}.
 *
 * <p>A call runs at most once, and completes exactly once. From then on its buffers are the caller's again.
 */
package weft.rpc;
