// Preloaded into an MPI program, this reports its waits through MPI's profiling interface.
#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "faultline/faultline.h"

namespace {

struct Communicator {
  int group = FAULTLINE_INVALID;
  std::string name;        // its line of descent, which all members agree on
  std::vector<int> ranks;  // in MPI_COMM_WORLD
  std::atomic<int> children = 0;
};

int keyval = MPI_KEYVAL_INVALID;

int forget(MPI_Comm /*comm*/, int /*keyval*/, void* value, void* /*state*/) {
  const auto* known = static_cast<Communicator*>(value);
  faultline_free_group(known->group);
  delete known;
  return MPI_SUCCESS;
}

// Null for one that was made in a way that is not followed here, such as an intercommunicator.
Communicator* find(MPI_Comm comm) {
  Communicator* known = nullptr;
  int found = 0;
  if (keyval != MPI_KEYVAL_INVALID && comm != MPI_COMM_NULL)
    PMPI_Comm_get_attr(comm, keyval, static_cast<void*>(&known), &found);
  return found != 0 ? known : nullptr;
}

std::vector<int> world_ranks(MPI_Comm comm) {
  int size = 0;
  PMPI_Comm_size(comm, &size);
  std::vector<int> own(size);
  std::iota(own.begin(), own.end(), 0);
  std::vector<int> ranks(size);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  PMPI_Comm_group(comm, &group);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_translate_ranks(group, size, own.data(), world, ranks.data());
  PMPI_Group_free(&group);
  PMPI_Group_free(&world);
  return ranks;
}

int begin(int status) {
  int rank = 0;
  if (status != MPI_SUCCESS || PMPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS || faultline_attach() != rank)
    return status;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &keyval, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_WORLD, keyval,
                     new Communicator{.group = FAULTLINE_WORLD, .ranks = world_ranks(MPI_COMM_WORLD)});
  return status;
}

int adopt(int status, MPI_Comm parent, const MPI_Comm* made) {
  Communicator* known = find(parent);
  if (known == nullptr) return status;
  const int number = ++known->children;
  if (status != MPI_SUCCESS || *made == MPI_COMM_NULL) return status;
  auto* child = new Communicator{.name = known->name + "/" + std::to_string(number), .ranks = world_ranks(*made)};
  child->group = faultline_group(child->name.c_str(), child->ranks.data(), static_cast<int>(child->ranks.size()));
  PMPI_Comm_set_attr(*made, keyval, child);
  return status;
}

class Collective {
 public:
  Collective(MPI_Comm comm, const char* operation) {
    if (const Communicator* known = find(comm)) group_ = known->group;
    faultline_leave_peer();
    faultline_enter(group_, operation);
  }
  Collective(const Collective&) = delete;
  Collective& operator=(const Collective&) = delete;
  ~Collective() { faultline_leave(group_); }

 private:
  int group_ = FAULTLINE_INVALID;
};

class PeerWait {
 public:
  PeerWait() { faultline_enter_peer(FAULTLINE_ANYBODY, 0); }
  PeerWait(MPI_Comm comm, int peer, bool is_sending) {
    const Communicator* known = find(comm);
    const bool is_named = known != nullptr && peer >= 0 && static_cast<std::size_t>(peer) < known->ranks.size();
    faultline_enter_peer(is_named ? known->ranks[peer] : FAULTLINE_ANYBODY, is_sending ? 1 : 0);
  }
  PeerWait(const PeerWait&) = delete;
  PeerWait& operator=(const PeerWait&) = delete;
  ~PeerWait() { faultline_leave_peer(); }
};

// A rank that polls in vain is waiting, however busy it looks.
int polled(int status, const int* done) {
  faultline_enter_peer(FAULTLINE_ANYBODY, 0);
  if (status != MPI_SUCCESS || *done != 0) faultline_leave_peer();
  return status;
}

}  // namespace

extern "C" {

int MPI_Init(int* argc, char*** argv) { return begin(PMPI_Init(argc, argv)); }

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return begin(PMPI_Init_thread(argc, argv, required, provided));
}

int MPI_Finalize() {
  faultline_finish();
  return PMPI_Finalize();
}

int MPI_Abort(MPI_Comm comm, int code) {
  if (code != 0) faultline_fail(("MPI_Abort with code " + std::to_string(code)).c_str());
  return PMPI_Abort(comm, code);
}

int MPI_Barrier(MPI_Comm comm) {
  const Collective inside(comm, "barrier");
  return PMPI_Barrier(comm);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  const Collective inside(comm, "bcast");
  return PMPI_Bcast(data, count, type, root, comm);
}

int MPI_Reduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, int root, MPI_Comm comm) {
  const Collective inside(comm, "reduce");
  return PMPI_Reduce(in, out, count, type, op, root, comm);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const Collective inside(comm, "allreduce");
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Scan(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const Collective inside(comm, "scan");
  return PMPI_Scan(in, out, count, type, op, comm);
}

int MPI_Exscan(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const Collective inside(comm, "exscan");
  return PMPI_Exscan(in, out, count, type, op, comm);
}

int MPI_Reduce_scatter_block(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const Collective inside(comm, "reducescatterblock");
  return PMPI_Reduce_scatter_block(in, out, count, type, op, comm);
}

int MPI_Reduce_scatter(const void* in, void* out, const int* counts, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const Collective inside(comm, "reducescatter");
  return PMPI_Reduce_scatter(in, out, counts, type, op, comm);
}

int MPI_Gather(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count, MPI_Datatype out_type,
               int root, MPI_Comm comm) {
  const Collective inside(comm, "gather");
  return PMPI_Gather(in, in_count, in_type, out, out_count, out_type, root, comm);
}

int MPI_Gatherv(const void* in, int in_count, MPI_Datatype in_type, void* out, const int* out_counts,
                const int* out_places, MPI_Datatype out_type, int root, MPI_Comm comm) {
  const Collective inside(comm, "gatherv");
  return PMPI_Gatherv(in, in_count, in_type, out, out_counts, out_places, out_type, root, comm);
}

int MPI_Scatter(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count, MPI_Datatype out_type,
                int root, MPI_Comm comm) {
  const Collective inside(comm, "scatter");
  return PMPI_Scatter(in, in_count, in_type, out, out_count, out_type, root, comm);
}

int MPI_Scatterv(const void* in, const int* in_counts, const int* in_places, MPI_Datatype in_type, void* out,
                 int out_count, MPI_Datatype out_type, int root, MPI_Comm comm) {
  const Collective inside(comm, "scatterv");
  return PMPI_Scatterv(in, in_counts, in_places, in_type, out, out_count, out_type, root, comm);
}

int MPI_Allgather(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count, MPI_Datatype out_type,
                  MPI_Comm comm) {
  const Collective inside(comm, "allgather");
  return PMPI_Allgather(in, in_count, in_type, out, out_count, out_type, comm);
}

int MPI_Allgatherv(const void* in, int in_count, MPI_Datatype in_type, void* out, const int* out_counts,
                   const int* out_places, MPI_Datatype out_type, MPI_Comm comm) {
  const Collective inside(comm, "allgatherv");
  return PMPI_Allgatherv(in, in_count, in_type, out, out_counts, out_places, out_type, comm);
}

int MPI_Alltoall(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count, MPI_Datatype out_type,
                 MPI_Comm comm) {
  const Collective inside(comm, "alltoall");
  return PMPI_Alltoall(in, in_count, in_type, out, out_count, out_type, comm);
}

int MPI_Alltoallv(const void* in, const int* in_counts, const int* in_places, MPI_Datatype in_type, void* out,
                  const int* out_counts, const int* out_places, MPI_Datatype out_type, MPI_Comm comm) {
  const Collective inside(comm, "alltoallv");
  return PMPI_Alltoallv(in, in_counts, in_places, in_type, out, out_counts, out_places, out_type, comm);
}

int MPI_Alltoallw(const void* in, const int* in_counts, const int* in_places, const MPI_Datatype* in_types, void* out,
                  const int* out_counts, const int* out_places, const MPI_Datatype* out_types, MPI_Comm comm) {
  const Collective inside(comm, "alltoallw");
  return PMPI_Alltoallw(in, in_counts, in_places, in_types, out, out_counts, out_places, out_types, comm);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) {
  const Collective inside(comm, "commdup");
  return adopt(PMPI_Comm_dup(comm, made), comm, made);
}

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  const Collective inside(comm, "commsplit");
  return adopt(PMPI_Comm_split(comm, colour, key, made), comm, made);
}

int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* made) {
  const Collective inside(comm, "commsplittype");
  return adopt(PMPI_Comm_split_type(comm, kind, key, info, made), comm, made);
}

int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm* made) {
  const Collective inside(comm, "commcreate");
  return adopt(PMPI_Comm_create(comm, group, made), comm, made);
}

int MPI_Cart_create(MPI_Comm comm, int dimensions, const int* sizes, const int* periodic, int reorder, MPI_Comm* made) {
  const Collective inside(comm, "cartcreate");
  return adopt(PMPI_Cart_create(comm, dimensions, sizes, periodic, reorder, made), comm, made);
}

int MPI_Cart_sub(MPI_Comm comm, const int* kept, MPI_Comm* made) {
  const Collective inside(comm, "cartsub");
  return adopt(PMPI_Cart_sub(comm, kept, made), comm, made);
}

int MPI_Send(const void* in, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  const PeerWait waiting(comm, peer, true);
  return PMPI_Send(in, count, type, peer, tag, comm);
}

int MPI_Ssend(const void* in, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  const PeerWait waiting(comm, peer, true);
  return PMPI_Ssend(in, count, type, peer, tag, comm);
}

int MPI_Rsend(const void* in, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  const PeerWait waiting(comm, peer, true);
  return PMPI_Rsend(in, count, type, peer, tag, comm);
}

int MPI_Recv(void* out, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status* status) {
  const PeerWait waiting(comm, peer, false);
  return PMPI_Recv(out, count, type, peer, tag, comm, status);
}

int MPI_Probe(int peer, int tag, MPI_Comm comm, MPI_Status* status) {
  const PeerWait waiting(comm, peer, false);
  return PMPI_Probe(peer, tag, comm, status);
}

int MPI_Mprobe(int peer, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  const PeerWait waiting(comm, peer, false);
  return PMPI_Mprobe(peer, tag, comm, message, status);
}

int MPI_Sendrecv(const void* in, int in_count, MPI_Datatype in_type, int to, int in_tag, void* out, int out_count,
                 MPI_Datatype out_type, int from, int out_tag, MPI_Comm comm, MPI_Status* status) {
  const PeerWait waiting;
  return PMPI_Sendrecv(in, in_count, in_type, to, in_tag, out, out_count, out_type, from, out_tag, comm, status);
}

int MPI_Sendrecv_replace(void* data, int count, MPI_Datatype type, int to, int in_tag, int from, int out_tag,
                         MPI_Comm comm, MPI_Status* status) {
  const PeerWait waiting;
  return PMPI_Sendrecv_replace(data, count, type, to, in_tag, from, out_tag, comm, status);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  const PeerWait waiting;
  return PMPI_Wait(request, status);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* status) {
  const PeerWait waiting;
  return PMPI_Waitall(count, requests, status);
}

int MPI_Waitany(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  const PeerWait waiting;
  return PMPI_Waitany(count, requests, index, status);
}

int MPI_Waitsome(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* status) {
  const PeerWait waiting;
  return PMPI_Waitsome(count, requests, done, indices, status);
}

int MPI_Neighbor_allgather(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count,
                           MPI_Datatype out_type, MPI_Comm comm) {
  const PeerWait waiting;
  return PMPI_Neighbor_allgather(in, in_count, in_type, out, out_count, out_type, comm);
}

int MPI_Neighbor_alltoall(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count,
                          MPI_Datatype out_type, MPI_Comm comm) {
  const PeerWait waiting;
  return PMPI_Neighbor_alltoall(in, in_count, in_type, out, out_count, out_type, comm);
}

int MPI_Neighbor_alltoallv(const void* in, const int* in_counts, const int* in_places, MPI_Datatype in_type, void* out,
                           const int* out_counts, const int* out_places, MPI_Datatype out_type, MPI_Comm comm) {
  const PeerWait waiting;
  return PMPI_Neighbor_alltoallv(in, in_counts, in_places, in_type, out, out_counts, out_places, out_type, comm);
}

int MPI_Win_fence(int assertion, MPI_Win window) {
  const PeerWait waiting;
  return PMPI_Win_fence(assertion, window);
}

int MPI_Win_wait(MPI_Win window) {
  const PeerWait waiting;
  return PMPI_Win_wait(window);
}

int MPI_Test(MPI_Request* request, int* done, MPI_Status* status) {
  return polled(PMPI_Test(request, done, status), done);
}

int MPI_Testall(int count, MPI_Request* requests, int* done, MPI_Status* status) {
  return polled(PMPI_Testall(count, requests, done, status), done);
}

int MPI_Testany(int count, MPI_Request* requests, int* index, int* done, MPI_Status* status) {
  return polled(PMPI_Testany(count, requests, index, done, status), done);
}

int MPI_Testsome(int count, MPI_Request* requests, int* done, int* indices, MPI_Status* status) {
  return polled(PMPI_Testsome(count, requests, done, indices, status), done);
}

int MPI_Iprobe(int peer, int tag, MPI_Comm comm, int* done, MPI_Status* status) {
  return polled(PMPI_Iprobe(peer, tag, comm, done, status), done);
}

}  // extern "C"
