/** Memory regions: this process's by key, and a peer's that are mapped for direct access. */
package weft.device.shm.memory;
