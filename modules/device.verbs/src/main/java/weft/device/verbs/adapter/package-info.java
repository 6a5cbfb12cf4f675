/** Open adapters and what is made from them: protection domains, regions, completion queues and queue pairs. */
package weft.device.verbs.adapter;
