#include "live/collect/find/request.h"

#include <algorithm>

#include "live/collect/find/batch_script.h"

namespace faultline::collect {

void limit_to_job(Request& request, const SlurmJob& job) {
  request.job_id = job.id;
  request.scope.window.since = std::max(request.scope.window.since, job.window.since);
  request.scope.window.until = job.window.until;
  request.scope.is_one_job = request.scope.window.since == job.window.since;
  request.scope.uid = job.uid;
  request.places.merge(places_of_job(job));
}

}  // namespace faultline::collect
